//! An [`AssetData`] as bytes, to carry it to and from a worker and to keep it in the browser's cache.
//!
//! Nothing is encoded, so it costs a copy. Both ends are the same release, so this is no format for files.

use super::{AssetData, Encoding, Impostor, SheetLayout, Texels, damaged};
use crate::{Result, model::Model};
use std::{ops::Range, rc::Rc};

/// It ends with the length of each plane, and the model takes whatever follows those.
type Header = (Impostor, SheetLayout, Encoding, Range<u32>, Vec<usize>);

impl AssetData {
    /// The bytes that [`from_bytes`](Self::from_bytes) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Texels { layout, encoding, mips, planes } = &*self.texels;
        let lengths: Vec<_> = planes.iter().map(Vec::len).collect();
        let header = serde_json::to_vec(&(&self.impostor, layout, encoding, mips, lengths));
        let header = header.expect("the header has only structs, lists and numbers");
        let header_length = (header.len() as u32).to_le_bytes();
        let model = self.model.as_ref().map(|model| model.to_bytes()).unwrap_or_default();
        let mut pieces: Vec<&[u8]> = vec![&header_length, &header];
        pieces.extend(planes.iter().chain([&model]).map(Vec::as_slice));
        pieces.concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let short = || damaged("it is cut short");
        let (&header_length, mut rest) = bytes.split_first_chunk().ok_or_else(short)?;
        let header = rest.split_off(..u32::from_le_bytes(header_length) as usize).ok_or_else(short)?;
        let (impostor, layout, encoding, mips, lengths): Header = crate::json::parse(header).map_err(damaged)?;
        let planes = lengths.into_iter().map(|length| rest.split_off(..length).map(<[u8]>::to_vec).ok_or_else(short));
        let texels = Rc::new(Texels::new(layout, encoding, mips, planes.collect::<Result<_>>()?)?);
        let model = (!rest.is_empty()).then(|| Model::from_bytes(rest)).transpose()?.map(Rc::new);
        Ok(Self { impostor, texels, model, bake_key: None })
    }
}
