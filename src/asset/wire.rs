//! An [`AssetData`] as bytes, to carry it to and from a worker and to keep it in the browser's cache.
//!
//! Nothing is encoded, so it costs a copy. Both ends are the same release, so this is no format for files.

use super::{AssetData, Encoding, SheetLayout, Texels, damaged};
use crate::{Result, model::Model};
use serde::{Serialize, de::DeserializeOwned};
use std::rc::Rc;

/// The mips, whether they are final, and the length of each plane. The planes follow.
type TexelsHeader = (SheetLayout, Encoding, [u32; 2], bool, Vec<usize>);

/// Its length, and then its JSON.
fn header(value: &impl Serialize) -> Vec<u8> {
    let json = serde_json::to_vec(value).expect("the header has only structs, lists and numbers");
    [&(json.len() as u32).to_le_bytes(), &json[..]].concat()
}

fn take<'a>(rest: &mut &'a [u8], length: usize) -> Result<&'a [u8]> {
    rest.split_off(..length).ok_or_else(|| damaged("it is cut short"))
}

fn take_header<T: DeserializeOwned>(rest: &mut &[u8]) -> Result<T> {
    let length = u32::from_le(bytemuck::pod_read_unaligned(take(rest, 4)?));
    crate::json::parse(take(rest, length as usize)?).map_err(damaged)
}

impl Texels {
    fn between(&self, before: &[u8], after: &[u8]) -> Vec<u8> {
        let Self { layout, encoding, ref mips, is_final, ref planes } = *self;
        let own: TexelsHeader =
            (layout, encoding, [mips.start, mips.end], is_final, planes.iter().map(Vec::len).collect());
        let own = header(&own);
        let mut pieces = vec![before, &own];
        pieces.extend(planes.iter().map(Vec::as_slice).chain([after]));
        pieces.concat()
    }

    fn take(rest: &mut &[u8]) -> Result<Self> {
        let (layout, encoding, [start, end], is_final, lengths): TexelsHeader = take_header(rest)?;
        let planes = lengths.into_iter().map(|length| take(rest, length).map(<[u8]>::to_vec));
        Ok(Self { is_final, ..Self::new(layout, encoding, start..end, planes.collect::<Result<_>>()?)? })
    }

    /// The bytes that [`from_bytes`](Self::from_bytes) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.between(&[], &[])
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        Self::take(&mut bytes)
    }
}

impl AssetData {
    /// The bytes that [`from_bytes`](Self::from_bytes) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let model = self.model.as_ref().map(|model| model.to_bytes()).unwrap_or_default();
        self.texels.between(&header(&self.impostor), &model)
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let (impostor, texels) = (take_header(&mut bytes)?, Rc::new(Texels::take(&mut bytes)?));
        let model = (!bytes.is_empty()).then(|| Model::from_bytes(bytes)).transpose()?.map(Rc::new);
        Ok(Self { impostor, texels, model, bake_key: None })
    }
}
