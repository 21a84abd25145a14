//! Reads a packet's corners, colours and texels by the layout that the harness gives for its shape.

use std::ops::Range;

use super::recording::Shape;
use crate::{Error, Result};

/// What counts as one unit of a corner, in pixels.
pub const CORNER_UNIT: f32 = 0.25;
/// A polygon's centre and outline among its numbers.
pub const GEOMETRY: Range<usize> = 0..10;
/// Corners past these are painted but not measured.
const MAX_CORNERS: usize = 4;

/// Where the parts of one shape of packet lie, in bytes from its start.
#[derive(Default)]
pub struct Layout {
    corners: Vec<usize>,
    /// A rectangle's width and height.
    size: Option<usize>,
    colours: Vec<usize>,
    texels: Vec<usize>,
    /// For each byte, whether it is none of those and no padding either. So are all the bytes past the last.
    is_fixed: Vec<bool>,
}

/// The numbers of a packet that can move. A packet whose shape is not known has no corners.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polygon {
    /// Each [`Aspect`]'s.
    pub numbers: [f32; 31],
    /// A hash of all the packet's other bytes, but for its padding.
    pub words: u64,
    pub shape: u32,
    pub corners: usize,
    /// The size of one step of its corners, in pixels.
    resolution: f32,
}

/// Numbers that are judged together. The outline is apart from the centre so that fast travel cannot hide a spin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aspect {
    Centre,
    Outline,
    Colour,
    Texture,
    Depth,
}

impl Aspect {
    pub const ALL: [Aspect; 5] = [Aspect::Centre, Aspect::Outline, Aspect::Colour, Aspect::Texture, Aspect::Depth];
    /// Those that make up the smooth share.
    pub const MEASURED: [Aspect; 4] = [Aspect::Centre, Aspect::Outline, Aspect::Colour, Aspect::Texture];

    pub fn numbers(self) -> Range<usize> {
        [0..2, 2..10, 10..22, 22..30, 30..31][self as usize].clone()
    }

    pub fn name(self) -> &'static str {
        ["position", "shape", "colour", "texture", "depth"][self as usize]
    }
}

impl Layout {
    /// From a letter for each byte, such as `rgb# xxyy uv..`.
    pub fn parse(text: &str) -> Result<Layout> {
        let (letters, mut layout) = (text.replace(' ', ""), Layout::default());
        while let Some(rest) = letters.get(layout.is_fixed.len()..).filter(|rest| !rest.is_empty()) {
            let at = layout.is_fixed.len();
            let part = ["xxyy", "wwhh", "rgb", "uv", "#", "."].into_iter().find(|part| rest.starts_with(part));
            match part {
                Some("xxyy") => layout.corners.push(at),
                Some("wwhh") => layout.size = Some(at),
                Some("rgb") => layout.colours.push(at),
                Some("uv") => layout.texels.push(at),
                Some(_) => {}
                None => {
                    return Err(Error::invalid(format!("byte {at} of this layout starts no known part"))
                        .help("write `xxyy`, `wwhh`, `rgb` or `uv`, `#` for any other byte, and `.` for padding"));
                }
            }
            layout.is_fixed.extend(part.into_iter().flat_map(str::bytes).map(|letter| letter == b'#'));
        }
        // A quad is a strip of two triangles.
        if let [_, _, third, fourth] = &mut layout.corners[..] {
            std::mem::swap(third, fourth);
        }
        Ok(layout)
    }

    /// From its corners alone, in order round it. The first four bytes are taken for its colour and command.
    pub fn of_corners(corners: Vec<usize>) -> Layout {
        let size = corners.iter().map(|&at| at.saturating_add(4).min(0x1000)).max().unwrap_or(0);
        let is_fixed = (0..size).map(|byte| byte >= 3 && !corners.iter().any(|&at| (at..at + 4).contains(&byte)));
        Layout { is_fixed: is_fixed.collect(), corners, ..Layout::default() }
    }

    pub fn has_corners(&self) -> bool {
        !self.corners.is_empty()
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.is_fixed.len()
    }

    /// Each corner in order round the shape, in pixels, or none where `bytes` ends too soon.
    fn corners<'a>(&'a self, bytes: &'a [u8], units: f32) -> impl Iterator<Item = Option<[f32; 2]>> {
        let point = move |at: usize| {
            let &[x0, x1, y0, y1] = bytes.get(at..)?.first_chunk()?;
            Some([[x0, x1], [y0, y1]].map(|half| f32::from(i16::from_le_bytes(half)) / units))
        };
        let opposite = self.size.zip(self.corners.first()).into_iter().flat_map(move |(size, &corner)| {
            [[1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[right, down]| {
                let ([x, y], [width, height]) = point(corner).zip(point(size))?;
                Some([x + right * width, y + down * height])
            })
        });
        self.corners.iter().map(move |&at| point(at)).chain(opposite)
    }
}

/// A part of a packet whose shape has a layout.
pub struct Command<'a> {
    pub layout: &'a Layout,
    pub shape: u32,
    /// Where the layout starts in the packet.
    pub start: usize,
    /// The corners' units to a pixel.
    pub units: f32,
    /// Its colour, if the layout has none.
    pub colour: [u8; 3],
}

impl Command<'_> {
    /// The bytes of its packet that hold its corners and colours, or else all that are not fixed.
    pub fn movable(&self, is_any: bool) -> impl Iterator<Item = Range<usize>> {
        let Layout { corners, colours, is_fixed, .. } = self.layout;
        let others = (0..if is_any { is_fixed.len() } else { 0 }).filter(|&at| !is_fixed[at]).map(|at| (at, 1));
        let parts = corners.iter().map(|&at| (at, 4)).chain(colours.iter().map(|&at| (at, 3))).chain(others);
        parts.map(|(at, size)| self.start + at..self.start + at + size)
    }

    /// Reads four corners, four colours and four texels, as the packet holds them. The last corner is repeated if need be.
    pub fn read_points(&self, data: &[u8], points: &mut [i32]) {
        let (bytes, (corners, colours)) =
            (data.get(self.start..).unwrap_or_default(), points.split_at_mut(2 * MAX_CORNERS));
        let (colours, texels) = colours.split_at_mut(3 * MAX_CORNERS);
        for (texel, &at) in texels.as_chunks_mut().0.iter_mut().zip(&self.layout.texels) {
            *texel = bytes.get(at..).and_then(<[u8]>::first_chunk).map_or([0; 2], |texel| texel.map(i32::from));
        }
        let (mut own, mut last) = (self.layout.corners(bytes, 1.0).flatten(), [0; 2]);
        for corner in corners.as_chunks_mut().0 {
            last = own.next().map_or(last, |corner| corner.map(|it| it as i32));
            *corner = last;
        }
        colours.as_chunks_mut().0.iter_mut().zip(self.colours(bytes)).for_each(|(to, it)| *to = it.map(i32::from));
    }

    fn colours(&self, bytes: &[u8]) -> impl Iterator<Item = [u8; 3]> {
        let own = self.layout.colours.iter().filter_map(|&at| bytes.get(at..)?.first_chunk().copied());
        own.chain(self.layout.colours.is_empty().then_some(self.colour))
    }

    pub fn shape(&self, data: &[u8]) -> Option<Shape> {
        let bytes = data.get(self.start..)?;
        let corners = self.layout.corners(bytes, self.units).collect::<Option<_>>()?;
        Some(Shape { colour: self.colours(bytes).next()?, corners })
    }

    pub fn polygon(&self, data: &[u8]) -> Option<Polygon> {
        let (layout, bytes) = (self.layout, data.get(self.start..)?);
        let mut polygon = Polygon { shape: self.shape, resolution: 1.0 / self.units, ..Polygon::default() };
        let [centre, outline, colours, texels, _] = Aspect::ALL.map(|aspect| aspect.numbers().start);
        let numbers = &mut polygon.numbers;
        for corner in layout.corners(bytes, self.units).take(MAX_CORNERS) {
            numbers[outline + 2 * polygon.corners..][..2].copy_from_slice(&corner?);
            polygon.corners += 1;
        }
        for axis in 0..2 {
            let places = (0..polygon.corners).map(|corner| outline + 2 * corner + axis);
            numbers[centre + axis] = places.clone().map(|at| numbers[at]).sum::<f32>() / polygon.corners.max(1) as f32;
            places.for_each(|at| numbers[at] -= numbers[centre + axis]);
        }
        for (index, colour) in self.colours(bytes).take(MAX_CORNERS).enumerate() {
            numbers[colours + 3 * index..][..3].copy_from_slice(&colour.map(f32::from));
        }
        // The last texel is repeated, so that all four span the image.
        for (index, &at) in
            layout.texels.iter().chain(layout.texels.last().into_iter().cycle()).take(MAX_CORNERS).enumerate()
        {
            numbers[texels + 2 * index..][..2].copy_from_slice(&bytes.get(at..)?.first_chunk::<2>()?.map(f32::from));
        }
        let is_fixed = |at: usize| layout.is_fixed.get(at.wrapping_sub(self.start)).is_none_or(|&fixed| fixed);
        polygon.words = hash(data.iter().enumerate().filter(|(at, _)| is_fixed(*at)).map(|(_, &byte)| byte));
        Some(polygon)
    }
}

/// FNV-1a.
fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xCBF2_9CE4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

impl Polygon {
    /// For a packet of no known shape.
    pub fn opaque(data: &[u8]) -> Polygon {
        Polygon { words: hash(data.iter().copied()), ..Polygon::default() }
    }

    /// What rounding may add to the numbers of an aspect.
    pub fn unit(&self, aspect: Aspect) -> f32 {
        match aspect {
            Aspect::Centre | Aspect::Outline => self.resolution.max(CORNER_UNIT),
            Aspect::Colour | Aspect::Texture | Aspect::Depth => 1.0,
        }
    }

    pub fn centre(&self) -> &[f32] {
        &self.numbers[Aspect::Centre.numbers()]
    }

    /// In pixels.
    pub fn corners(&self) -> impl Iterator<Item = [f32; 2]> {
        let (outline, centre) = (self.numbers[Aspect::Outline.numbers()].as_chunks().0, self.centre());
        outline.iter().take(self.corners).map(|[x, y]| [centre[0] + x, centre[1] + y])
    }

    fn texels(&self) -> &[f32] {
        &self.numbers[Aspect::Texture.numbers()]
    }

    pub fn has_the_texels_of(&self, other: &Polygon) -> bool {
        self.texels() == other.texels()
    }

    /// Whether `other` shows another image, as the next of a flipbook does, and not this one scrolled.
    pub fn changes_image(&self, other: &Polygon) -> bool {
        let leaves = |axis: usize| {
            let [(low, high), (other_low, other_high)] = [self, other].map(|polygon| {
                let values = polygon.texels().iter().skip(axis).step_by(2);
                values.fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)))
            });
            (low, high) != (other_low, other_high) && (other_low >= high || low >= other_high)
        };
        self.words != other.words || !self.has_the_texels_of(other) && (leaves(0) || leaves(1))
    }

    /// How far its corners lie apart, in pixels.
    pub fn size(&self) -> f32 {
        2.0 * self.numbers[Aspect::Outline.numbers()].iter().fold(0.0, |most: f32, value| most.max(value.abs()))
    }

    /// About how wide it is the narrow way, in pixels.
    pub fn breadth(&self) -> f32 {
        let &[ax, ay, bx, by, cx, cy] = self.numbers[Aspect::Outline.numbers()].first_chunk().expect("it has eight");
        ((bx - ax) * (cy - ay) - (by - ay) * (cx - ax)).abs() / self.size().max(1.0)
    }

    /// What one of its numbers is called.
    pub fn name_of(number: usize) -> String {
        let aspect = Aspect::ALL.into_iter().find(|aspect| aspect.numbers().contains(&number)).expect("it is a number");
        let at = number - aspect.numbers().start;
        match aspect {
            Aspect::Centre => format!("the centre's {}", ["x", "y"][at]),
            Aspect::Outline => format!("corner {}'s {} from the centre", at / 2, ["x", "y"][at % 2]),
            Aspect::Colour => format!("corner {}'s {}", at / 3, ["red", "green", "blue"][at % 3]),
            Aspect::Texture => format!("corner {}'s {}", at / 2, ["u", "v"][at % 2]),
            Aspect::Depth => "the bucket".to_owned(),
        }
    }
}
