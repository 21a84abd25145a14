//! The emulated address space. The exe is loaded a page at a time, on first use, and writes are tracked by page.

use std::cell::Cell;
use std::ops::Range;

use memmap2::{MmapMut, MmapRaw};

use crate::pe::{Image, PAGE};
use crate::{Error, Result, Va};

pub(super) const READ: u8 = 1;
pub(super) const WRITE: u8 = 2;
pub(super) const EXECUTE: u8 = 4;
/// Written since [`Memory::take_dirty`].
const DIRTY: u8 = 8;
/// Still to be copied from the exe.
const UNLOADED: u8 = 16;
/// Known to hold only zeros.
const BLANK: u8 = 32;

/// A stretch of host memory that the emulated code sees at `start`.
pub(super) struct Region {
    pub start: Va,
    pub host: MmapRaw,
    pages: Vec<Cell<u8>>,
}

pub(super) struct Memory<'a> {
    image: &'a Image,
    /// The exe, then the machine's own memory.
    pub regions: [Region; 2],
    pub dirty: Vec<Va>,
}

impl Region {
    fn new(start: Va, size: u32, flags: u8) -> Result<Region> {
        let pages = size.div_ceil(PAGE) as usize;
        let host = MmapMut::map_anon(pages * PAGE as usize)
            .map_err(|cause| Error::invalid(format!("cannot get {size} bytes for the emulator: {cause}")))?;
        Ok(Region { start, host: host.into(), pages: vec![Cell::new(flags); pages] })
    }
}

impl<'a> Memory<'a> {
    pub fn new(image: &'a Image, base: Va, own: Range<Va>) -> Result<Memory<'a>> {
        let preferred = image.range();
        let regions = [
            Region::new(base, preferred.end - preferred.start, READ | UNLOADED)?,
            Region::new(own.start, own.end - own.start, BLANK)?,
        ];
        let memory = Memory { image, regions, dirty: Vec::new() };
        for section in image.sections() {
            let rights = if section.writable { WRITE } else { 0 } | if section.executable { EXECUTE } else { 0 };
            memory.allow(
                base + (section.range.start - preferred.start),
                section.range.end - section.range.start,
                rights,
            );
        }
        Ok(memory)
    }

    /// Adds to the rights of the pages that hold these bytes.
    pub fn allow(&self, start: Va, size: u32, rights: u8) {
        for (flags, _) in pieces(start, size).filter_map(|(address, _)| self.locate(address)) {
            flags.set(flags.get() | rights);
        }
    }

    fn locate(&self, address: Va) -> Option<(&Cell<u8>, *mut u8)> {
        for region in &self.regions {
            let offset = address.0.wrapping_sub(region.start.0);
            if let Some(flags) = region.pages.get((offset / PAGE) as usize) {
                return Some((flags, region.host.as_mut_ptr().wrapping_add(offset as usize)));
            }
        }
        None
    }

    /// The flags of the page that holds `address`, and the host's address for it, once the page is loaded.
    pub fn touch(&self, address: Va) -> Option<(&Cell<u8>, *mut u8)> {
        let (flags, host) = self.locate(address)?;
        if flags.get() & UNLOADED != 0 {
            flags.set(flags.get() & !UNLOADED);
            self.load(address.0 / PAGE * PAGE - self.regions[0].start.0);
        }
        (flags.get() & READ != 0).then_some((flags, host))
    }

    fn load(&self, page_offset: u32) {
        let page = self.image.range().start + page_offset;
        // SAFETY: the page lies inside the region, and nothing refers to it before it is loaded.
        let host = unsafe {
            std::slice::from_raw_parts_mut(self.regions[0].host.as_mut_ptr().add(page_offset as usize), PAGE as usize)
        };
        let mut copy = |at: u32, bytes: &[u8]| {
            let length = bytes.len().min((PAGE - at) as usize);
            host[at as usize..][..length].copy_from_slice(&bytes[..length]);
        };
        copy(0, if page_offset == 0 { self.image.bytes() } else { self.image.bytes_from(page) });
        for section in self.image.sections().iter().filter(|section| section.range.start - page < PAGE) {
            copy(section.range.start - page, self.image.bytes_from(section.range.start));
        }
    }

    /// Notes that the page at `address` is about to be written, and gives its flags.
    pub fn mark_dirty(&mut self, address: Va) -> Option<u8> {
        let (flags, _) = self.touch(address)?;
        let before = flags.replace(flags.get() & !BLANK | DIRTY);
        if before & DIRTY == 0 {
            self.dirty.push(Va(address.0 / PAGE * PAGE));
        }
        Some(before & !BLANK | DIRTY)
    }

    pub fn read(&self, start: Va, size: u32) -> Result<&[u8]> {
        let missing = || Error::refused(format!("there is no memory at {start}"));
        let (_, host) = self.touch(start).ok_or_else(missing)?;
        if size > PAGE - start.0 % PAGE {
            for (address, _) in pieces(start, size) {
                let expected = host.wrapping_add((address - start) as usize);
                self.touch(address).filter(|(_, found)| *found == expected).ok_or_else(missing)?;
            }
        }
        // SAFETY: every page of the slice was found in one mapping, which only changes through `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(host, size as usize) })
    }

    /// Writes whatever the pages' rights, and tells whether any of them holds code.
    pub fn write(&mut self, start: Va, bytes: &[u8]) -> Result<bool> {
        let size = bytes.len() as u32;
        let host = self.read(start, size)?.as_ptr().cast_mut();
        let flags =
            pieces(start, size).filter_map(|(address, _)| self.mark_dirty(address)).fold(0, |all, each| all | each);
        // SAFETY: `read` has checked the range, and `bytes` cannot borrow from it.
        unsafe { host.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(flags & EXECUTE != 0)
    }

    /// Zeroes memory, skipping the pages that are known to be blank, and tells whether any more are now known to be.
    ///
    /// A page that is written between one clearing and the next is not marked, since watching it costs more.
    pub fn clear(&mut self, start: Va, size: u32) -> Result<bool> {
        let mut is_news = false;
        for (address, length) in pieces(start, size) {
            if self.touch(address).is_none_or(|(flags, _)| flags.get() & BLANK == 0) {
                let zeros = &[0; PAGE as usize][..length as usize];
                if self.read(address, length)? != zeros {
                    self.write(address, zeros)?;
                } else if length == PAGE {
                    self.allow(address, length, BLANK);
                    is_news = true;
                }
            }
        }
        Ok(is_news)
    }

    /// Whether a write to this page needs no more noting.
    pub fn is_marked_dirty(flags: u8) -> bool {
        flags & (DIRTY | BLANK) == DIRTY
    }

    pub fn take_dirty(&mut self) -> Vec<Va> {
        let pages = std::mem::take(&mut self.dirty);
        for (flags, _) in pages.iter().filter_map(|&page| self.locate(page)) {
            flags.set(flags.get() & !DIRTY);
        }
        pages
    }
}

/// The range cut at page boundaries, as starts and lengths.
fn pieces(start: Va, size: u32) -> impl Iterator<Item = (Va, u32)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let address = start + done;
        let length = (size - done).min(PAGE - address.0 % PAGE);
        done += length;
        (length > 0).then_some((address, length))
    })
}
