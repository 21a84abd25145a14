//! Turns a plan into the files that players install.

mod about;
mod bps;
mod dll;
mod format;
mod hext;
mod iroj;
mod manifest;
mod readme;
mod source_runs;

use std::io::{Cursor, Write};

pub use about::About;
pub use format::Format;
pub use manifest::sha256;
use readme::Readme;
use zip::write::SimpleFileOptions;

use crate::pe::Image;
use crate::plan::Plan;
use crate::rules::RuleSet;
use crate::{Error, Result};

/// A patch that is ready to ship.
pub struct Release<'a> {
    /// Its name and credits.
    pub about: &'a About,
    /// The rules.
    pub rules: &'a RuleSet,
    /// Their plan.
    pub plan: &'a Plan,
    /// The exe that it was planned for.
    pub original: &'a Image,
    /// That exe's file name.
    pub exe_name: &'a str,
    /// The exe with the plan applied.
    pub patched: &'a Image,
    /// What verification found, in a line.
    pub verification: &'a str,
}

/// Refuses a plan that would give players nothing.
pub fn require_edits(plan: &Plan) -> Result<()> {
    if plan.edits.is_empty() {
        return Err(Error::refused("these rules change nothing in the game").help("add a hook, or choose others"));
    }
    Ok(())
}

impl Release<'_> {
    /// The content of the file for each of `formats`. It depends on nothing but this release.
    pub fn build(&self, formats: &[Format]) -> Result<Vec<Vec<u8>>> {
        formats.iter().try_for_each(|format| format.accept(self.plan, self.original))?;
        let readme = Readme::of(self)?;
        let wants = |format| formats.contains(&format);
        let (library, zip) = rayon::join(
            || if wants(Format::Iroj) || wants(Format::Asi) { dll::build(self) } else { Ok(Vec::new()) },
            || if wants(Format::Bps) { self.bps_zip(&readme) } else { Ok(Vec::new()) },
        );
        let (library, zip) = (library?, zip?);
        let content = |format: &Format| match format {
            Format::Iroj => self.iroj(&library, &readme),
            Format::Asi => library.clone(),
            Format::Bps => zip.clone(),
            Format::Hext => hext::text(self.plan, self.original, &readme.for_hext()).into_bytes(),
        };
        Ok(formats.iter().map(content).collect())
    }

    /// As [`Release::build`], with each file's name, and with the instructions that go beside some of them.
    pub fn files(&self, formats: &[Format]) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        for (format, content) in formats.iter().zip(self.build(formats)?) {
            files.push((format.file_name(self.about), content));
            if let Some(name) = format.readme_name(self.about) {
                files.push((name, Readme::of(self)?.for_asi().into_bytes()));
            }
        }
        Ok(files)
    }

    fn iroj(&self, library: &[u8], readme: &Readme<'_>) -> Vec<u8> {
        let name = format!("{}.dll", self.about.library_stem());
        let (xml, readme) = (iroj::mod_xml(self.about, &name), readme.for_iroj());
        iroj::archive(&[("mod.xml", xml.as_bytes()), ("readme.txt", readme.as_bytes()), (&name, library)])
    }

    fn bps_zip(&self, readme: &Readme<'_>) -> Result<Vec<u8>> {
        let (manifest, patch) =
            rayon::join(|| manifest::Manifest::of(self), || bps::patch(self.plan, self.original, self.patched));
        let name = format!("{}-{}.bps", self.about.slug(), self.about.version);
        let (readme, json) = (readme.for_patch(&name, &manifest), manifest.to_json());
        zip(&[("README.txt", readme.as_bytes()), ("manifest.json", json.as_bytes()), (&name, &patch)])
            .map_err(|cause| Error::invalid(format!("cannot make the zip: {cause}")))
    }
}

/// A zip that does not depend on the time or the system that made it.
fn zip(files: &[(&str, &[u8])]) -> zip::result::ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::DEFAULT).system(zip::System::Unix);
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        writer.start_file(name, options)?;
        writer.write_all(content)?;
    }
    Ok(writer.finish()?.into_inner())
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
