//! Reads JSON into serde types, and names the place of an error.
//!
//! serde_json's own deserialiser inlines its parser into every struct's code, once for an object and once for an array. With
//! `serde_path_to_error` around it, that is a tenth of a download. Here serde_json splits each container, in code that all types share.

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, Visitor,
    value::{MapAccessDeserializer, StrDeserializer},
};
use serde_json::{Error, value::RawValue};
use std::fmt;

#[derive(Debug)]
pub struct Failure {
    /// The keys and the indices that lead to the value, as in `.rules[2].scale`.
    pub path: String,
    pub cause: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.cause)?;
        if self.path.is_empty() { Ok(()) } else { write!(f, ", at `{}`", self.path.trim_start_matches('.')) }
    }
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, Failure> {
    let mut path = String::new();
    let parsed = serde_json::from_slice(json).and_then(|text| T::deserialize(Node { text, path: &mut path }));
    parsed.map_err(|error| failure(path, &error))
}

fn failure(path: String, error: &Error) -> Failure {
    let mut cause = error.to_string();
    // The line and the column count from the start of the value.
    if let Some(end) = cause.rfind(" at line ").filter(|_| error.is_data()) {
        cause.truncate(end);
    }
    Failure { path, cause }
}

/// One value. After an error, `path` leads to where that was.
struct Node<'a, 'p> {
    text: &'a RawValue,
    path: &'p mut String,
}

/// An object's keys and values, or an array's values.
type Members<'a> = Vec<(String, &'a RawValue)>;

struct MemberVisitor;

impl<'a> Visitor<'a> for MemberVisitor {
    type Value = Members<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'a>>(self, mut map: A) -> Result<Members<'a>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

struct Container<'a, 'p> {
    members: Members<'a>,
    next: usize,
    path: &'p mut String,
    /// The length of its own path.
    depth: usize,
    /// It stands for a variant's name alone, which is no part of the path.
    is_name: bool,
}

impl<'a, 'p> Node<'a, 'p> {
    fn holding(self, members: Members<'a>) -> Container<'a, 'p> {
        Container { members, next: 0, depth: self.path.len(), path: self.path, is_name: false }
    }

    fn object(self) -> Result<Container<'a, 'p>, Error> {
        self.text.deserialize_map(MemberVisitor).map(|members| self.holding(members))
    }

    fn array(self) -> Result<Container<'a, 'p>, Error> {
        let values = Vec::<&RawValue>::deserialize(self.text)?;
        Ok(self.holding(values.into_iter().map(|value| (String::new(), value)).collect()))
    }

    /// An object with one key, or a name alone.
    fn variant(self) -> Result<Container<'a, 'p>, Error> {
        if self.text.get().starts_with('{') {
            return self.object();
        }
        String::deserialize(self.text)
            .map(|name| Container { is_name: true, ..self.holding(vec![(name, RawValue::NULL)]) })
    }
}

impl<'a> Container<'a, '_> {
    fn next_key(&mut self) -> Option<StrDeserializer<'_, Error>> {
        self.path.truncate(self.depth);
        let (key, _) = self.members.get(self.next)?;
        if !self.is_name {
            self.path.extend([".", key]);
        }
        Some(StrDeserializer::new(key))
    }

    fn next_value(&mut self) -> Node<'a, '_> {
        self.next += 1;
        Node { text: self.members[self.next - 1].1, path: self.path }
    }

    fn next_element(&mut self) -> Option<Node<'a, '_>> {
        self.path.truncate(self.depth);
        self.members.get(self.next)?;
        *self.path += &format!("[{}]", self.next);
        Some(self.next_value())
    }

    fn end(&mut self) -> Result<(), Error> {
        self.path.truncate(self.depth);
        let count = self.members.len();
        if self.next == count { Ok(()) } else { Err(de::Error::invalid_length(count, &"fewer")) }
    }
}

impl<'a> de::MapAccess<'a> for Container<'a, '_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        Container::next_key(self).map(|key| seed.deserialize(key)).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Error> {
        seed.deserialize(Container::next_value(self))
    }
}

impl<'a> de::SeqAccess<'a> for Container<'a, '_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        Container::next_element(self).map(|node| seed.deserialize(node)).transpose()
    }
}

/// Each method, with the types of its arguments, passes its visitor to `$to`.
macro_rules! forward {
    ($($method:ident($($argument:ty),*))* => $to:ident) => {$(
        fn $method<V: Visitor<'a>>(self, $(_: $argument,)* visitor: V) -> Result<V::Value, Error> {
            self.$to(visitor)
        }
    )*};
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            self.text.$method(visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Node<'a, '_> {
    type Error = Error;

    forward! {
        deserialize_any deserialize_bool deserialize_char deserialize_f32 deserialize_f64 deserialize_identifier
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_u8 deserialize_u16 deserialize_u32
        deserialize_u64 deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf deserialize_unit
        deserialize_ignored_any
    }
    forward! { deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize) => deserialize_seq }
    forward! { deserialize_struct(&'static str, &'static [&'static str]) => deserialize_map }
    forward! { deserialize_unit_struct(&'static str) => deserialize_unit }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(&mut self.object()?)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut array = self.array()?;
        let value = visitor.visit_seq(&mut array)?;
        array.end().map(|()| value)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        let mut variant = self.variant()?;
        let value = visitor.visit_enum(MapAccessDeserializer::new(&mut variant))?;
        variant.end().map(|()| value)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.text.get() == "null" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// A `RawValue` is one of these.
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        self.text.deserialize_newtype_struct(name, visitor)
    }
}

#[cfg(test)]
mod tests {
    use super::parse;
    use crate::scene::{Area, Settings};

    #[test]
    fn it_reads_what_serde_json_reads_and_names_the_place_of_an_error() {
        let text = r#"[null, {"polygon": {"outline": [[1, 2e3]], "holes": [[]]}}, {"rectangle": [0, 1, 2, 3]}]"#;
        let own = parse::<Vec<Option<Area>>>(text.as_bytes()).ok();
        assert_eq!(own, Some(serde_json::from_str(text).unwrap()));

        let area = |text: &str| parse::<Area>(text.as_bytes()).unwrap_err().to_string();
        assert_eq!(area(r#"{"rectangle": [0, 1, 2, 3, 4]}"#), "invalid length 5, expected fewer, at `rectangle`");
        assert_eq!(area(r#"{"polygon": {"holes": []}}"#), "missing field `outline`, at `polygon`");
        assert!(area(r#"{"polygon": {"outline": [[0, 0], [1, null]]}}"#).ends_with("f64, at `polygon.outline[1][1]`"));
        let path = |text: &str| parse::<Settings>(text.as_bytes()).unwrap_err().path;
        let wrong = [r#"{"antialias": true, "shading": "odd"}"#, r#"{"shading": 5}"#, r#"{"odd": 1}"#, "[]", "{"];
        assert_eq!(wrong.map(path), [".shading", ".shading", ".odd", "", ""]);
    }
}
