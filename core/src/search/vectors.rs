//! A text's embedding, at one byte a dimension. That is a quarter of the size, and moves a cosine by about 0.001.

use serde::{Deserialize, Serialize};

/// Its bytes are a little-endian `f32` and then an `i8` for each dimension. Their products are a vector of length 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vector(Vec<u8>);

impl Vector {
    pub(super) fn new(values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        let steps: Vec<i8> = values.iter().map(|value| (value / largest * 127.0).round() as i8).collect();
        let length = steps.iter().map(|step| f32::from(*step).powi(2)).sum::<f32>().sqrt().max(1.0);
        Self(
            length
                .recip()
                .to_le_bytes()
                .into_iter()
                .chain(steps.into_iter().map(i8::cast_unsigned))
                .collect(),
        )
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Its cosine with the bytes of a vector of as many dimensions.
    pub(crate) fn cosine(&self, other: &[u8]) -> f32 {
        let Some(((own_scale, own), (other_scale, other))) =
            self.0.split_first_chunk().zip(other.split_first_chunk())
        else {
            return 0.0;
        };
        dot(own, other) as f32 * f32::from_le_bytes(*own_scale) * f32::from_le_bytes(*other_scale)
    }
}

/// Eight at a time, written out, since the page is built for size and the compiler then unrolls no loop.
fn dot(a: &[u8], b: &[u8]) -> i32 {
    let times = |a: u8, b: u8| i32::from(a.cast_signed()) * i32::from(b.cast_signed());
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sum = a_rest.iter().zip(b_rest).map(|(a, b)| times(*a, *b)).sum();
    for (a, b) in a.iter().zip(b) {
        sum += times(a[0], b[0]) + times(a[1], b[1]) + times(a[2], b[2]) + times(a[3], b[3]);
        sum += times(a[4], b[4]) + times(a[5], b[5]) + times(a[6], b[6]) + times(a[7], b[7]);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cosine_is_close_to_the_exact_one_whatever_the_scale() {
        let mut random = fastrand::Rng::with_seed(1);
        for dimensions in [5, 384, 1_027] {
            let a: Vec<f32> = (0..dimensions).map(|_| random.f32() - 0.5).collect();
            let b: Vec<f32> = a.iter().map(|value| (value + random.f32() - 0.5) * 1_000.0).collect();
            let product = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let exact = product(&a, &b) / (product(&a, &a) * product(&b, &b)).sqrt();
            assert!((Vector::new(&a).cosine(Vector::new(&b).bytes()) - exact).abs() < 0.01);
        }
        assert_eq!(Vector::new(&[0.0, 0.0]).cosine(Vector::new(&[1.0, 2.0]).bytes()), 0.0);
    }
}
