//! A problem to race.

use std::fmt;

/// Written as `480x640`, `64of512` for a batch, and any flags after colons: `1000:real:inverse:f64`.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The arrays in the batch.
    pub rows: usize,
    pub shape: Vec<usize>,
    /// `axis1`: the only axis that is transformed.
    pub axis: Option<usize>,
    /// `step3`: the input is every third point of an array.
    pub step: usize,
    /// `real`, `inverse` and `f64`.
    pub is_real: bool,
    pub is_inverse: bool,
    pub is_double: bool,
    /// `in-place`. Every call then starts with a copy of the input, and that time is included.
    pub in_place: bool,
    /// `skewed`: both arrays start one point into their `Vec`s.
    pub is_skewed: bool,
}

impl Case {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(':');
        let sizes = parts.next()?;
        let (rows, shape) = sizes.split_once("of").unwrap_or(("1", sizes));
        let shape = shape.split('x').map(|len| len.parse().ok()).collect::<Option<_>>()?;
        let mut case = Self { rows: rows.parse().ok()?, shape, step: 1, ..Self::default() };
        for flag in parts {
            match flag {
                "real" => case.is_real = true,
                "inverse" => case.is_inverse = true,
                "f64" => case.is_double = true,
                "in-place" => case.in_place = true,
                "skewed" => case.is_skewed = true,
                _ => match flag.strip_prefix("axis") {
                    Some(axis) => case.axis = Some(axis.parse().ok()?),
                    None => case.step = flag.strip_prefix("step")?.parse().ok()?,
                },
            }
        }
        Some(case)
    }

    /// The cases in a list that is known to be right.
    pub fn all(list: &str) -> Vec<Self> {
        list.split_whitespace().map(|text| Self::parse(text).expect(text)).collect()
    }

    pub fn axes(&self) -> Vec<usize> {
        self.axis.map_or((0..self.shape.len()).collect(), |axis| vec![axis])
    }

    /// The lengths of the transformed axes.
    pub fn lens(&self) -> Vec<usize> {
        self.axes().into_iter().map(|axis| self.shape[axis]).collect()
    }

    /// How many transforms follow each other, and how many lie side by side in each of those places.
    pub fn outer_and_inner(&self) -> [usize; 2] {
        let (before, after) = self.axis.map_or((0, self.shape.len()), |axis| (axis, axis + 1));
        [&self.shape[..before], &self.shape[after..]].map(|lens| lens.iter().product::<usize>())
    }

    /// The transforms, if each is a packed array of its own.
    pub fn packed(&self) -> Result<usize, &'static str> {
        match self.outer_and_inner() {
            [outer, 1] if self.step == 1 => Ok(self.rows * outer),
            _ => Err("it takes no strides"),
        }
    }

    /// The shape of one transform's input and that of its output.
    pub fn shapes(&self) -> [Vec<usize>; 2] {
        let mut shapes = [self.lens(), self.lens()];
        if self.is_real {
            let last = shapes[usize::from(!self.is_inverse)].last_mut().unwrap();
            *last = *last / 2 + 1;
        }
        shapes
    }

    /// The reals in an element of the input, and in one of the output.
    pub fn widths(&self) -> [usize; 2] {
        [self.is_inverse, !self.is_inverse]
            .map(|are_bins| 1 + usize::from(are_bins || !self.is_real))
    }

    /// The reals of one transform's input and output.
    pub fn reals(&self) -> [usize; 2] {
        let (shapes, widths) = (self.shapes(), self.widths());
        [0, 1].map(|i| shapes[i].iter().product::<usize>() * widths[i])
    }

    pub fn points(&self) -> usize {
        self.rows * self.shape.iter().product::<usize>()
    }

    pub fn gflops(&self, micros: f64) -> f64 {
        let n = self.lens().iter().product::<usize>() as f64;
        5.0 * self.points() as f64 * n.log2() / micros / 1e3
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows > 1 {
            write!(f, "{} of ", self.rows)?;
        }
        f.write_str(&self.shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×"))?;
        let flags = [
            self.axis.map(|axis| format!("axis {axis}")),
            (self.step > 1).then(|| format!("step {}", self.step)),
            self.is_real.then(|| "real".into()),
            self.is_inverse.then(|| "inverse".into()),
            self.in_place.then(|| "in place".into()),
            self.is_double.then(|| "f64".into()),
            self.is_skewed.then(|| "skewed".into()),
        ];
        flags.iter().flatten().try_for_each(|flag| write!(f, ", {flag}"))
    }
}
