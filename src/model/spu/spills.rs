//! Bodies that need more registers than there are.

use super::isa::{Op, REGISTERS};
use super::loops::{Loop, Operation, Value};
use crate::LOCAL_STORE_BYTES;

/// The address of the first spill. A kernel's data may lie anywhere in a local store, so spills and tables follow that.
pub const SPILLS: usize = LOCAL_STORE_BYTES;

/// The registers that are left for the scheduler to work ahead with.
const SLACK: usize = 24;

/// The same loop within its registers. What is needed last is spilled first, as in Belady's rule.
pub fn spilled(old: Loop) -> Loop {
    let most = REGISTERS - SLACK - old.pinned.len();
    if old.pressure() <= most {
        return old;
    }
    let (mut readers, mut new) = (old.readers(), Loop { body: Vec::new(), ..old.clone() });
    readers.iter_mut().for_each(|it| it.reverse());
    // By old index: the operation's new one, the one that its result is now had from, and its spill.
    let (mut moved, mut now) = (Vec::new(), Vec::new());
    let (mut spills, mut held) = (vec![None; old.body.len()], Vec::<usize>::new());
    for operation in &old.body {
        let inputs: Vec<_> = operation.inputs().collect();
        while held.len() + inputs.iter().filter(|it| !held.contains(it)).count() >= most {
            let last = (0..held.len()).max_by_key(|&i| readers[held[i]].last());
            let victim = held.swap_remove(last.expect("some are held"));
            spills[victim].get_or_insert_with(|| {
                let address = (SPILLS + 16 * new.spills) as i32;
                new.spills += 1;
                new.push(Op::Stqa(address), &[Value::Of(now[victim])]);
                (address, new.body.len() - 1)
            });
        }
        for &input in &inputs {
            if !held.contains(&input) {
                let (address, store) = spills[input].expect("it was spilled");
                now[input] = new.body.len();
                new.push(Op::Lqa(address), &[]);
                new.body[now[input]].after.push(store);
                held.push(input);
            }
            readers[input].pop();
        }
        let source =
            |&value| if let Value::Of(index) = value { Value::Of(now[index]) } else { value };
        let sources = operation.sources.iter().map(source).collect();
        let after = operation.after.iter().map(|&index| moved[index]).collect();
        held.push(moved.len());
        held.retain(|&index| !readers[index].is_empty());
        moved.push(new.body.len());
        now.push(new.body.len());
        new.body.push(Operation { sources, after, ..*operation });
    }
    new
}
