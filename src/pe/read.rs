//! Opens a file and checks that it is an exe that can be patched.

use std::fs;
use std::ops::Range;
use std::path::Path;

use pelite::image::{
    IMAGE_DIRECTORY_ENTRY_SECURITY, IMAGE_DLLCHARACTERISTICS_NX_COMPAT, IMAGE_OPTIONAL_HEADER32, IMAGE_SCN_CNT_CODE,
    IMAGE_SCN_MEM_EXECUTE, IMAGE_SCN_MEM_WRITE, IMAGE_SECTION_HEADER,
};

use super::headers::{Headers, truncated};
use super::{Image, MAX_IMAGE_SIZE, PAGE, SECTOR, Section, damaged, imports, relocations};
use crate::{Error, Result, Va};

/// The largest exe that is read: 512 MiB.
pub const MAX_FILE_SIZE: u64 = 512 << 20;

/// How the names of the sections that well-known packers add begin.
const PACKER_SECTIONS: [(&str, &str); 7] = [
    ("UPX", "UPX"),
    (".aspack", "ASPack"),
    (".MPRESS", "MPRESS"),
    (".petite", "Petite"),
    (".themida", "Themida"),
    (".vmp", "VMProtect"),
    (".enigma", "Enigma"),
];

/// The bytes of an ordinary file that is no larger than an exe may be.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::io("read", path, cause);
    let metadata = fs::metadata(path).map_err(|cause| unreadable(&cause))?;
    if metadata.is_dir() {
        return Err(unreadable(&"it is a folder").help("give the game's .exe file inside it"));
    }
    if !metadata.is_file() {
        return Err(unreadable(&"it is not an ordinary file").help("give the game's .exe file"));
    }
    if metadata.len() > MAX_FILE_SIZE {
        let problem = format!("it has {} bytes, over the limit of {} MiB", metadata.len(), MAX_FILE_SIZE >> 20);
        return Err(unreadable(&problem).help("give the game's .exe file, not its installer or an archive"));
    }
    fs::read(path).map_err(|cause| unreadable(&cause))
}

impl Image {
    /// Reads the exe at `path`.
    pub fn open(path: &Path) -> Result<Image> {
        Image::parse(read_file(path)?)
            .map_err(|error| Error { message: format!("{}: {}", path.display(), error.message), ..error })
    }

    /// Reads an exe from its bytes.
    pub fn parse(bytes: Vec<u8>) -> Result<Image> {
        let headers = Headers::parse(&bytes)?;
        let (range, sections) = lay_out(&headers, &bytes)?;
        let mut image = Image { bytes, headers, range, sections, relocations: Vec::new(), imports: Vec::new() };
        image.refuse_packed()?;
        image.relocations = relocations::read(&image)?;
        image.imports = imports::read(&image)?;
        Ok(image)
    }

    fn refuse_packed(&self) -> Result<()> {
        let has_section = |prefix| self.sections.iter().any(|section| section.name.starts_with(prefix));
        // A packer of any name starts in code that it may write to, and fills a code section that the file leaves empty.
        let unpacks_itself = self.section_at(self.entry()).is_some_and(|section| section.writable)
            && self.sections.iter().any(|section| section.executable && section.stored.is_empty());
        let how = match PACKER_SECTIONS.iter().find(|(prefix, _)| has_section(prefix)) {
            Some((_, packer)) => format!(" with {packer}"),
            None if unpacks_itself => String::new(),
            None => return Ok(()),
        };
        Err(Error::invalid(format!("the exe is packed{how}, so its code cannot be read until it runs"))
            .help("give an exe that is not packed"))
    }

    /// Where the file's headers and sections end, and any trailing data starts.
    pub fn trailer_offset(&self) -> usize {
        let sections = self.headers.sections.iter().filter(|section| section.PointerToRawData != 0);
        let ends = sections
            .filter(|section| section.SizeOfRawData != 0)
            .map(|section| section.PointerToRawData + section.SizeOfRawData);
        ends.fold(self.headers.nt.OptionalHeader.SizeOfHeaders, u32::max) as usize
    }

    /// Where in the trailing data the signature is. Unlike the other directories, this one holds a file offset.
    pub(super) fn signature(&self) -> Option<Range<usize>> {
        let directory = self.headers.directory(IMAGE_DIRECTORY_ENTRY_SECURITY)?;
        let start = directory.VirtualAddress as usize;
        let signature = start..start.saturating_add(directory.Size as usize).min(self.bytes.len());
        (start >= self.trailer_offset() && !signature.is_empty()).then_some(signature)
    }
}

/// Where the image and each of its sections are loaded.
fn lay_out(headers: &Headers, bytes: &[u8]) -> Result<(Range<Va>, Vec<Section>)> {
    let optional = &headers.nt.OptionalHeader;
    let base = Va(optional.ImageBase);
    let end_of = |start: u32, size: u32| {
        start
            .checked_add(size)
            .and_then(|end| end.checked_next_multiple_of(optional.SectionAlignment))
            .filter(|&end| end <= MAX_IMAGE_SIZE && base.0.checked_add(end).is_some())
            .ok_or_else(|| damaged("it does not fit in a 32-bit address space"))
    };
    let mut end = end_of(0, optional.SizeOfHeaders)?;
    // Windows lets a program that does not opt into data execution prevention run code that lacks the right to run.
    let opts_in = optional.DllCharacteristics & IMAGE_DLLCHARACTERISTICS_NX_COMPAT != 0;
    let executable = if opts_in { IMAGE_SCN_MEM_EXECUTE } else { IMAGE_SCN_MEM_EXECUTE | IMAGE_SCN_CNT_CODE };
    let mut sections = Vec::new();
    for header in &headers.sections {
        let name = String::from_utf8_lossy(&header.Name).trim_end_matches('\0').escape_debug().to_string();
        let mut size = if header.VirtualSize == 0 { header.SizeOfRawData } else { header.VirtualSize };
        if header.VirtualAddress < end {
            return Err(damaged(format!("its section {name} overlaps what comes before it")));
        }
        end = end_of(header.VirtualAddress, size)?;
        let mut stored = 0..0;
        if header.PointerToRawData != 0 && header.SizeOfRawData != 0 {
            if u64::from(header.PointerToRawData) + u64::from(header.SizeOfRawData) > bytes.len() as u64 {
                return Err(truncated(bytes, &format!("its section {name}")));
            }
            stored = mapped_part(header, optional, size);
            stored.end = stored.end.min(bytes.len());
            if stored.start < headers.end() {
                return Err(damaged(format!("its section {name} is stored inside its headers")));
            }
            // Earlier patches often keep code in the padding, which is loaded like the rest.
            if bytes[stored.clone()].iter().skip(size as usize).any(|&byte| byte != 0) {
                size = stored.len() as u32;
            }
            stored.end = stored.end.min(stored.start + size as usize);
        }
        let start = base + header.VirtualAddress;
        sections.push(Section {
            name,
            range: start..start + size,
            executable: header.Characteristics & executable != 0,
            writable: header.Characteristics & IMAGE_SCN_MEM_WRITE != 0,
            stored,
        });
    }
    Ok((base..base + end, sections))
}

/// The part of the file that Windows maps for a section of `size` bytes. It may reach past the file's end.
fn mapped_part(header: &IMAGE_SECTION_HEADER, optional: &IMAGE_OPTIONAL_HEADER32, size: u32) -> Range<usize> {
    let (pointer, stated) = (header.PointerToRawData as usize, header.SizeOfRawData as usize);
    // A file whose sections share pages is mapped as it is.
    if optional.SectionAlignment < PAGE {
        return pointer..pointer + stated.min(size as usize);
    }
    let start = pointer - pointer % SECTOR as usize;
    let end = (pointer + stated).next_multiple_of(optional.FileAlignment.max(SECTOR) as usize);
    let room = size.next_multiple_of(optional.SectionAlignment) as usize;
    start..end.min(start + stated.next_multiple_of(PAGE as usize).min(room))
}
