//! A slice's annotations by their meaning.

use super::slice::{Annotations, Value};
use super::vocabulary::{Key, numbers};
use crate::events::words::axes_of;

pub struct Facts<'a> {
    pub annotations: Annotations<'a>,
    /// Each one's place among the annotations, from 1.
    pub places: [u8; Key::COUNT],
}

impl Facts<'_> {
    #[inline]
    pub fn value(&self, key: Key) -> Option<&Value> {
        let place = self.places[key as usize].checked_sub(1)?;
        Some(&self.annotations.list[usize::from(place)].value)
    }

    #[inline]
    pub fn number(&self, key: Key) -> Option<u64> {
        match self.value(key)? {
            &(Value::Unsigned(number) | Value::Pointer(number)) => Some(number),
            &Value::Signed(number) => number.try_into().ok(),
            text @ Value::Text(_) => {
                let text = self.annotations.display(text);
                match text.strip_prefix("0x") {
                    Some(digits) => u64::from_str_radix(digits, 16).ok(),
                    None => numbers(&text).next_back(),
                }
            }
            Value::Real(_) | Value::Nested => None,
        }
    }

    #[inline]
    pub fn small(&self, key: Key) -> u32 {
        self.number(key).map_or(0, |number| number.try_into().unwrap_or(u32::MAX))
    }

    /// A size is three annotations, a text that ends in its three axes, or only their product.
    pub fn size(&self, whole: Key, axes: [Key; 3]) -> [u32; 3] {
        if let Some(text @ Value::Text(_)) = self.value(whole)
            && let [.., x, y, z] = Vec::from_iter(numbers(&self.annotations.display(text)))[..]
        {
            return [x, y, z].map(|size| size.try_into().unwrap_or(u32::MAX));
        }
        self.number(whole).map_or_else(|| axes.map(|axis| self.small(axis)), axes_of)
    }
}
