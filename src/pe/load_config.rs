//! The lists, named by the load configuration, of the only places that Windows lets a program reach by a pointer.

use std::collections::BTreeMap;
use std::ops::Range;

use pelite::image::{IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG, IMAGE_DLLCHARACTERISTICS_GUARD_CF};

use super::{Image, damaged, dword};
use crate::{Result, Va};

/// Offsets in the load configuration. A list's length follows its address.
const SAFE_SEH_HANDLERS: u32 = 64;
const GUARD_FUNCTIONS: u32 = 80;
const GUARD_FLAGS: u32 = 88;
const GUARD_LONG_JUMPS: u32 = 112;

const GUARD_FUNCTIONS_PRESENT: u32 = 0x400;
/// The top bits of the guard's flags say how many bytes follow each address in its lists.
const GUARD_EXTRA_BYTES_SHIFT: u32 = 28;

/// An ascending list of addresses, relative to the image's base.
pub struct TargetList {
    /// Where the load configuration holds the list's address and length.
    pub field: Va,
    /// Where the list is loaded.
    pub range: Range<Va>,
    /// The size of an entry, whose first four bytes are the address.
    stride: u32,
}

/// The lists that must gain any code that a patch may call or install as a handler: Control Flow Guard's and SafeSEH's.
pub fn callee_lists(image: &Image) -> impl Iterator<Item = TargetList> {
    // An empty list of handlers allows all.
    let handlers = list(image, SAFE_SEH_HANDLERS, 4).filter(|list| !list.range.is_empty());
    guarded_functions(image).into_iter().chain(handlers)
}

/// The functions that Control Flow Guard lets the image call through a pointer, if it is on. There may be none.
pub fn guarded_functions(image: &Image) -> Option<TargetList> {
    let is_present = field(image, GUARD_FLAGS)? & GUARD_FUNCTIONS_PRESENT != 0;
    guard_list(image, GUARD_FUNCTIONS).filter(|list| is_present || !list.range.is_empty())
}

/// The [`callee_lists`], and the list of the places that `longjmp` may return to.
pub fn all_lists(image: &Image) -> impl Iterator<Item = TargetList> {
    callee_lists(image).chain(guard_list(image, GUARD_LONG_JUMPS))
}

/// A dword of the load configuration, if its own size, which comes first, takes that in.
fn field(image: &Image, offset: u32) -> Option<u32> {
    let config = image.bytes_from(image.directory_address(IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG)?);
    dword(config, offset as usize).filter(|_| dword(config, 0).is_some_and(|size| size >= offset + 4))
}

fn guard_list(image: &Image, offset: u32) -> Option<TargetList> {
    let is_guarded = image.headers.nt.OptionalHeader.DllCharacteristics & IMAGE_DLLCHARACTERISTICS_GUARD_CF != 0;
    list(image, offset, 4 + (field(image, GUARD_FLAGS)? >> GUARD_EXTRA_BYTES_SHIFT)).filter(|_| is_guarded)
}

fn list(image: &Image, offset: u32, stride: u32) -> Option<TargetList> {
    let (start, length) = (field(image, offset)?, field(image, offset + 4)?);
    let end = if start == 0 { 0 } else { start.saturating_add(length.saturating_mul(stride)) };
    let field = image.directory_address(IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG)? + offset;
    Some(TargetList { field, range: Va(start)..Va(end), stride })
}

impl TargetList {
    fn stored<'a>(&self, image: &'a Image) -> Option<&'a [u8]> {
        image.bytes_from(self.range.start).get(..(self.range.end - self.range.start) as usize)
    }

    /// The address of each entry, and the address that it lists.
    pub fn entries<'a>(&self, image: &'a Image) -> impl Iterator<Item = (Va, Va)> + use<'a> {
        let (start, stride) = (self.range.start, self.stride);
        let entries = self.stored(image).unwrap_or_default().chunks_exact(stride as usize);
        (0..)
            .zip(entries)
            .filter_map(move |(index, it)| Some((start + index * stride, image.range.start + dword(it, 0)?)))
    }

    /// The list's bytes and length once it allows `targets`, unless it already does.
    pub fn with(&self, image: &Image, targets: &[Va]) -> Result<Option<(Vec<u8>, u32)>> {
        let old =
            self.stored(image).ok_or_else(|| damaged("a list in its load configuration lies outside the file"))?;
        let stride = self.stride as usize;
        let mut extras: BTreeMap<_, _> = old.chunks_exact(stride).map(|it| (dword(it, 0), &it[4..])).collect();
        // The first extra byte can mark a listed function as forbidden after all.
        let allowed = vec![0; stride - 4];
        extras.extend(targets.iter().map(|&target| (Some(target - image.range.start), &*allowed)));
        let entry = |(address, extra): (&Option<u32>, &&[u8])| [&address.unwrap_or(0).to_le_bytes(), *extra].concat();
        let new: Vec<u8> = extras.iter().flat_map(entry).collect();
        Ok((new != old).then_some((new, extras.len() as u32)))
    }
}
