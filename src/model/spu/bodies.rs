//! Finding the loops in a recorded pass.
//!
//! Nodes that share a value, or a place that is written, form one *trip*: a butterfly, a square or a tile.
//! Trips are independent of each other. Those that differ only in places and literals have one body.

use std::collections::HashMap;

use crate::simd::tape::{Action, Node, Pass, Quad, Source};

/// A node of a body, with 0 for any place or literal, and the loads that it must follow.
pub type Step = (Node, Vec<usize>);

/// What a trip has where its body has 0, in order.
#[derive(Default)]
pub struct Trip {
    pub places: Vec<usize>,
    pub literals: Vec<Quad>,
}

pub struct Body {
    pub steps: Vec<Step>,
    pub trips: Vec<Trip>,
}

fn inputs(node: &Node) -> impl Iterator<Item = usize> {
    node.sources.iter().filter_map(|source| match *source {
        Source::Node(index) => Some(index),
        Source::Literal(_) => None,
    })
}

/// The nodes that a store depends on, each after those that it must follow.
struct Order<'a> {
    nodes: &'a [Node],
    is_live: Vec<bool>,
    /// The live loads of each place.
    loads: HashMap<usize, Vec<usize>>,
    is_placed: Vec<bool>,
    all: Vec<usize>,
}

impl<'a> Order<'a> {
    /// Arithmetic keeps the kernel's order. Loads come as late as they can, and stores as early.
    fn of(Pass { nodes, ordered }: &'a Pass) -> Self {
        let mut is_live: Vec<_> =
            nodes.iter().map(|it| matches!(it.action, Action::Store(_))).collect();
        let (mut loads, mut times) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, node) in nodes.iter().enumerate().rev() {
            if is_live[index] {
                inputs(node).for_each(|input| is_live[input] = true);
                if let Action::Load(place) = node.action {
                    loads.entry(place).or_default().push(index);
                }
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            let earliest = inputs(node).map(|input| times[input]).max().unwrap_or(0);
            times.push(if index < *ordered { index } else { earliest });
        }
        let is_pulled = |index: usize| match nodes[index].action {
            Action::Store(_) => false,
            Action::Load(_) => true,
            _ => index >= *ordered,
        };
        let mut roots: Vec<_> = (0..nodes.len()).filter(|&i| is_live[i] && !is_pulled(i)).collect();
        roots.sort_by_key(|&index| times[index]);
        let is_placed = vec![false; nodes.len()];
        let mut order = Self { nodes, is_live, loads, is_placed, all: Vec::new() };
        roots.into_iter().for_each(|root| order.place(root));
        order
    }

    /// The loads that a node would overwrite.
    fn readers(&self, index: usize) -> Vec<usize> {
        let Action::Store(place) = self.nodes[index].action else { return Vec::new() };
        self.loads.get(&place).cloned().unwrap_or_default()
    }

    fn place(&mut self, index: usize) {
        debug_assert!(self.is_live[index]);
        if !std::mem::replace(&mut self.is_placed[index], true) {
            inputs(&self.nodes[index]).chain(self.readers(index)).for_each(|it| self.place(it));
            self.all.push(index);
        }
    }

    /// The nodes of each trip, by union and find.
    fn trips(&self) -> Vec<Vec<usize>> {
        fn root(parents: &mut [usize], mut index: usize) -> usize {
            while parents[index] != index {
                parents[index] = parents[parents[index]];
                index = parents[index];
            }
            index
        }
        let mut parents: Vec<_> = (0..self.nodes.len()).collect();
        for &index in &self.all {
            for other in inputs(&self.nodes[index]).chain(self.readers(index)) {
                let [a, b] = [index, other].map(|it| root(&mut parents, it));
                parents[a] = b;
            }
        }
        let (mut trips, mut numbers) = (Vec::new(), HashMap::new());
        for &index in &self.all {
            let number = *numbers.entry(root(&mut parents, index)).or_insert(trips.len());
            trips.resize(trips.len().max(number + 1), Vec::new());
            trips[number].push(index);
        }
        trips
    }
}

pub fn bodies(pass: &Pass) -> Vec<Body> {
    let (order, mut local) = (Order::of(pass), vec![0; pass.nodes.len()]);
    let (mut bodies, mut numbers) = (Vec::new(), HashMap::new());
    for indices in order.trips() {
        let (mut steps, mut trip) = (Vec::<Step>::new(), Trip::default());
        for index in indices {
            let mut node = pass.nodes[index].clone();
            for source in &mut node.sources {
                match source {
                    Source::Node(input) => *input = local[*input],
                    Source::Literal(quad) => trip.literals.push(std::mem::take(quad)),
                }
            }
            if let Action::Load(place) | Action::Store(place) = &mut node.action {
                trip.places.push(std::mem::take(place));
            }
            local[index] = steps.len();
            steps.push((node, order.readers(index).into_iter().map(|it| local[it]).collect()));
        }
        let number = *numbers.entry(steps).or_insert_with_key(|steps| {
            bodies.push(Body { steps: steps.clone(), trips: Vec::new() });
            bodies.len() - 1
        });
        bodies[number].trips.push(trip);
    }
    bodies
}
