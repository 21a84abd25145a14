//! The hooks that tell `patches/packets_tags.asm` who is drawing.
//!
//! Games read locals that they never set, so the hooks work on the runtime's own stack. There, ebp points at the game's.

use super::Blender;
use super::layout::{BY_TEXTURE, POINTS, SUBFACES};
use crate::expr::{Expr, Scalar, argument_number};
use crate::intercept::{Site, recovery};
use crate::plan::Builder;
use crate::rules::packets::{Mark, QueueRule, TagRule};
use crate::rules::{Formula, Located, Names, Rule, RuleSet};
use crate::x86::formula::Listing;
use crate::{Error, Result};

const ENTER: &str = "mov dword ptr [qs_game_stack], esp\nmov esp, qs_stack + STACK_SIZE\npushad";
const FIND_CALL: &str = "mov ebp, dword ptr [qs_game_stack]";
const LEAVE: &str = "popad\nmov esp, dword ptr [qs_game_stack]";
const IT: Expr = Expr::Register("esi");

#[derive(Clone, Copy)]
struct Tag<'a> {
    rule: &'a Rule,
    keys: &'a Located<TagRule>,
    /// Its place among all tags.
    index: u32,
}

fn all(rules: &RuleSet) -> impl Iterator<Item = Tag<'_>> {
    let tags = rules.rules.iter().flat_map(|rule| rule.file.tags.iter().map(move |keys| (rule, keys)));
    tags.zip(0..).map(|((rule, keys), index)| Tag { rule, keys, index })
}

fn watching(rules: &RuleSet, mark: Mark) -> impl Iterator<Item = Tag<'_>> {
    all(rules).filter(move |tag| tag.keys.watch.is_some() && tag.keys.marks == mark)
}

/// Adds every rule's tags. One that does not fit fails only its own rule.
pub fn plan(blender: Blender<'_>, names: &Names, builder: &mut Builder<'_>) -> Result<()> {
    builder.add_text(names, &watches(blender.rules)?)?;
    for tag in all(blender.rules) {
        builder.attempt(&tag.rule.name, |builder| tag.install(blender, names, builder));
    }
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    for tag in all(rules) {
        check_keys(tag.keys).map_err(|error| tag.keys.blame(error))?;
        let sites = tag.keys.function.iter().chain(tag.keys.queue.iter().map(|queue| &queue.after_each));
        sites.into_iter().try_for_each(|site| tag.rule.names.resolve(site, |_| None).map(drop))?;
        tag.at_entry(rules, &mut Listing::default(), "next")?;
        tag.keys.queue.iter().try_for_each(|queue| tag.after_task(queue).map(drop))?;
    }
    if let Some(second) = [Mark::Object, Mark::Part].into_iter().find_map(|mark| watching(rules, mark).nth(1)) {
        let error = Error::invalid("another tag already watches a value of this kind");
        return Err(second.keys.blame(error.help("leave one of the two out")));
    }
    watches(rules).map(drop)
}

fn check_keys(keys: &TagRule) -> Result<()> {
    if keys.function.is_some() == keys.watch.is_some() {
        return Err(Error::invalid(format!("`{}` must have one site", keys.name)).help("give `function` or `watch`"));
    }
    if (keys.marks == Mark::Task) != keys.queue.is_some() {
        return Err(Error::invalid("`marks: task` and `queue` go together").help("give both, or neither"));
    }
    if (keys.marks == Mark::Point) != keys.result.is_some() {
        return Err(Error::invalid("`marks: point` and `result` go together").help("give both, or neither"));
    }
    let is_owner = matches!(keys.marks, Mark::Object | Mark::Part);
    for (key, given, fits, with) in [
        ("watch", keys.watch.is_some(), is_owner, "`object` or `part`"),
        ("if", keys.condition.is_some(), keys.watch.is_some(), "`watch`"),
        (
            "is",
            !keys.is.is_empty(),
            is_owner || matches!(keys.marks, Mark::Draw | Mark::Source),
            "an owner or a `source`",
        ),
        ("last_packet", keys.last_packet.is_some(), keys.marks == Mark::Transform, "`transform`"),
        ("by_texture", keys.by_texture, keys.marks == Mark::Draw, "`draw`"),
    ] {
        if given && !fits {
            return Err(Error::invalid(format!("`{key}` means nothing here")).help(format!("it goes with {with}")));
        }
    }
    Ok(())
}

/// `qs_tag_watch`, which marks an object or a part whose value has changed, and `qs_tag_watch_start`.
///
/// A value may be left over from another effect, so it counts only once it has changed during this one. A part is
/// watched only inside an object that was, and only for as long as it has a value.
fn watches(rules: &RuleSet) -> Result<String> {
    let (mut listing, [object, part]) =
        (Listing::default(), [Mark::Object, Mark::Part].map(|it| watching(rules, it).next()));
    let Some(object) = object else { return Ok("qs_tag_watch:\nqs_tag_watch_start:\nret".into()) };
    listing.line("qs_tag_watch_start:");
    object.read_watched(&mut listing)?;
    listing.line("mov dword ptr [qs_watched_object], eax\nunchanged:\nret\nqs_tag_watch:");
    object.read_watched(&mut listing)?;
    listing.line("cmp eax, dword ptr [qs_watched_object]\njne new_object");
    listing.line("cmp dword ptr [qs_watches_part], 0\njne watch_part\nret\nnew_object:");
    listing.line("mov dword ptr [qs_watched_object], eax\nmov dword ptr [qs_watches_part], 0");
    listing.line("mov esi, eax\ntest eax, eax\njz unchanged\nmov dword ptr [qs_watch_is_live], 1");
    object.name_owner(&mut listing)?;
    listing.line("watch_part:");
    if let Some(part) = part {
        part.read_watched(&mut listing)?;
        listing.line("mov dword ptr [qs_watches_part], eax\nmov esi, eax\ntest eax, eax\njz unchanged");
        listing.line("cmp eax, dword ptr [qs_watched_part]\njne new_part\nmov ecx, dword ptr [qs_run]");
        listing.line("test dword ptr [ecx + Run.flags], IN_PART\njnz unchanged");
        listing.line("new_part:\nmov dword ptr [qs_watched_part], eax");
        part.name_owner(&mut listing)?;
    }
    Ok(listing.text + "ret")
}

/// Has the watched values read. Where the object is a plain global that has not changed, it jumps to `quiet` instead.
fn look(rules: &RuleSet, listing: &mut Listing, quiet: &str) -> Result<()> {
    let Some(object) = watching(rules, Mark::Object).next() else { return Ok(()) };
    let value = object.resolve(object.keys.watch.as_ref().expect("it watches"))?;
    if let (None, Expr::Load(Scalar::U32, at)) = (&object.keys.condition, value)
        && let Expr::Address(global) = *at
    {
        listing.line(jump_if_equal(&format!("mov eax, dword ptr [offset {global}]"), "qs_quiet_object", quiet));
    }
    listing.line(format_args!("{ENTER}\ncall qs_tag_look\n{LEAVE}"));
    Ok(())
}

/// Jumps to `label` if the code `value` leaves in eax what `variable` holds. Keeps eax.
fn jump_if_equal(value: &str, variable: &str, label: &str) -> String {
    let kept = "dword ptr [qs_game_eax]";
    format!("mov {kept}, eax\n{value}\ncmp eax, dword ptr [{variable}]\nmov eax, {kept}\nje {label}")
}

impl Tag<'_> {
    fn install(self, blender: Blender<'_>, names: &Names, builder: &mut Builder<'_>) -> Result<()> {
        let Tag { rule, keys, .. } = self;
        builder.begin(&rule.name, &keys.name, &keys.origin);
        builder.explain(self.meaning());
        recovery::add_record(builder, &rule.name)?;
        let Some(function) = &keys.function else { return Ok(()) };
        keys.result.iter().try_for_each(|result| builder.address(&rule.names, result).map(drop))?;
        let (mut listing, label) = (Listing::default(), builder.label(&format!("tag {} hook", keys.name)));
        let next = Site::Entry(builder.address(&rule.names, function)?).attach(builder, &label)?;
        listing.line(format_args!("{label}:"));
        self.at_entry(blender.rules, &mut listing, &next)?;
        builder.add_text(names, &listing.text)?;

        let Some(queue) = &keys.queue else { return Ok(()) };
        if blender.engine.ending.is_none() {
            let error = Error::invalid("a tag of tasks needs the `ending` of the profile's `engine`");
            return Err(queue.blame(error.help("add it, or leave this rule out")));
        }
        let code = builder.assemble(names, &self.after_task(queue)?)?;
        builder.before(builder.address(&rule.names, &queue.after_each)?, code)
    }

    fn flags(self) -> u32 {
        match self.keys.marks {
            Mark::Subface => SUBFACES,
            Mark::Point => POINTS,
            Mark::Source => POINTS << (1 + self.index % (u32::BITS - 2)),
            _ if self.keys.by_texture => BY_TEXTURE,
            _ => 0,
        }
    }

    /// The hook, which goes on to `next`. Those that are called for every face or sprite seldom leave the game's stack.
    fn at_entry(self, rules: &RuleSet, listing: &mut Listing, next: &str) -> Result<()> {
        let marks = self.keys.marks;
        match marks {
            Mark::Face => {}
            Mark::Subface | Mark::Source | Mark::Point => {
                listing.line(format_args!("test dword ptr [qs_open_tags], {}\njz {next}", self.flags()));
            }
            _ => listing.line(format_args!("cmp dword ptr [qs_tagging], 0\nje {next}")),
        }
        match marks {
            Mark::Face | Mark::Point => self.log(listing, next)?,
            Mark::Link => look(rules, listing, next)?,
            Mark::Subface => {
                let looked = listing.label();
                look(rules, listing, &looked)?;
                listing.line(format_args!("{looked}:"));
                self.log(listing, next)?;
            }
            Mark::Transform => {
                let progress = "mov eax, dword ptr [POSITION]\nsub eax, dword ptr [qs_face_log]";
                listing.line(jump_if_equal(progress, "qs_fresh_part", next));
                listing.line(format_args!("{ENTER}\n{FIND_CALL}\ncall qs_tag_transform"));
                self.keys.last_packet.iter().try_for_each(|packet| self.find_record(listing, packet))?;
                listing.line(LEAVE);
            }
            _ => {
                listing.line(format_args!("{ENTER}\n{FIND_CALL}"));
                if marks == Mark::Draw {
                    listing.line("call qs_tag_look");
                }
                match &self.keys.queue {
                    Some(queue) => self.follow_queue(listing, &queue.first, "qs_tag_queue")?,
                    None => self.name_owner(listing)?,
                }
                listing.line(LEAVE);
            }
        }
        listing.line(format_args!("jmp {next}"));
        Ok(())
    }

    /// Has `patches/packets_records.asm` look for the record of the run in ecx.
    fn find_record(self, listing: &mut Listing, last_packet: &Formula) -> Result<()> {
        let done = listing.label();
        listing.line(format_args!("test ecx, ecx\njz {done}\ncall qs_find_record\njnc {done}\npush ebx\npush edx"));
        self.guarded(listing, true, |it| {
            it.int(&self.resolve(last_packet)?).map_err(|error| last_packet.blame(error))
        })?;
        listing.line(format_args!("pop edx\npop ebx\ncall qs_take_sample\n{done}:"));
        Ok(())
    }

    /// Pushes the drawing position onto the log of faces or of points. A log that is closed or full leads to `next`.
    fn log(self, listing: &mut Listing, next: &str) -> Result<()> {
        let kind = if self.keys.marks == Mark::Point { "point" } else { "face" };
        listing.line(format_args!("cmp dword ptr [qs_{kind}_log], qs_{kind}s + 8\njbe {next}"));
        listing.line(format_args!("mov dword ptr [qs_game_stack], esp\nmov esp, dword ptr [qs_{kind}_log]"));
        listing.line("push dword ptr [POSITION]");
        if let Some(result) = &self.keys.result {
            listing.line(format_args!("push dword ptr [offset {}]", self.rule.names.address(result)?));
        }
        listing.line(format_args!("mov dword ptr [qs_{kind}_log], esp\nmov esp, dword ptr [qs_game_stack]"));
        if self.keys.marks == Mark::Face {
            listing.line("and dword ptr [qs_open_tags], -1 - SUBFACES");
        }
        Ok(())
    }

    /// When a task has ended, the next task in its node is another one.
    fn after_task(self, queue: &QueueRule) -> Result<String> {
        let mut listing = Listing::default();
        listing.line(format_args!("cmp dword ptr [qs_tagging], 0\nje untagged\n{ENTER}"));
        listing.line("mov ebx, dword ptr [qs_running]\nmov esi, dword ptr [ebx + Running.node]");
        listing.line("test esi, esi\njz unfollowed\ntest eax, ENDED\njz follow");
        listing.line("movzx eax, si\nadd dword ptr [qs_generations + eax * 4], HASH\nfollow:");
        self.follow_queue(&mut listing, &queue.next, "qs_tag_next_task")?;
        listing.line(format_args!("unfollowed:\n{LEAVE}\nuntagged:"));
        Ok(listing.text)
    }

    fn follow_queue(self, listing: &mut Listing, node: &Formula, routine: &str) -> Result<()> {
        self.guarded(listing, true, |listing| {
            listing.int(&self.resolve(node)?).map_err(|error| node.blame(error))?;
            listing.line(format_args!("mov edi, eax\ncall {routine}"));
            Ok(())
        })
    }

    /// Hashes the values of `is`, and gives that to the routine of the tag's kind.
    fn name_owner(self, listing: &mut Listing) -> Result<()> {
        let values: Vec<_> = self.keys.is.iter().map(|value| self.resolve(value)).collect::<Result<_>>()?;
        self.guarded(listing, values.iter().any(can_fault), |listing| {
            for (index, value) in values.iter().enumerate() {
                listing.int(value).map_err(|error| self.keys.blame(error))?;
                listing.line(if index == 0 { "imul edi, eax, HASH" } else { "add edi, eax\nimul edi, edi, HASH" });
            }
            if values.is_empty() {
                listing.line("xor edi, edi");
            }
            if matches!(self.keys.marks, Mark::Source | Mark::Draw) {
                listing.line(format_args!("mov esi, {}", self.flags()));
            }
            listing.line(format!("call qs_tag_{:?}", self.keys.marks).to_lowercase());
            Ok(())
        })
    }

    /// Leaves the watched value in eax, or 0.
    fn read_watched(self, listing: &mut Listing) -> Result<()> {
        let [value, test] = [&self.keys.watch, &self.keys.condition].map(|it| it.as_ref().map(|it| self.resolve(it)));
        let (value, test) = (value.expect("it watches")?, test.transpose()?);
        self.guarded(listing, test.iter().chain([&value]).any(can_fault), |listing| {
            let [unread, read] = listing.labels();
            test.iter().try_for_each(|test| listing.unless(test, &unread)).map_err(|error| self.keys.blame(error))?;
            listing.int(&value).map_err(|error| self.keys.blame(error))?;
            if test.is_some() {
                listing.line(format_args!("jmp {read}\n{unread}:\nxor eax, eax\n{read}:"));
            }
            Ok(())
        })
    }

    /// If the body is `risky`, a fault in it drops the tag's rule, and eax is 0 from then on.
    fn guarded(self, listing: &mut Listing, risky: bool, body: impl FnOnce(&mut Listing) -> Result<()>) -> Result<()> {
        if !risky {
            return body(listing);
        }
        let (past, name) = (listing.label(), &self.rule.name);
        let [before, after] = recovery::guard_in_line(&past, name, "dword ptr [qs_float_control]");
        listing.line(format_args!("xor eax, eax\ncmp dword ptr [{}], eax\njne {past}", recovery::record_of(name)));
        listing.line(before);
        body(listing)?;
        listing.line(format_args!("{after}\n{past}:"));
        Ok(())
    }

    fn resolve(self, formula: &Formula) -> Result<Expr> {
        let on_stack = |offset| Expr::field(Scalar::U32, Expr::Register("ebp"), offset);
        let has_it = self.keys.is.iter().any(|value| std::ptr::eq(value, formula)) && self.keys.watch.is_some()
            || self.keys.queue.as_ref().is_some_and(|queue| std::ptr::eq(&raw const queue.next, formula));
        self.rule.names.resolve(formula, |name| match name {
            "it" if has_it => Some(IT),
            _ if has_it || self.keys.function.is_none() => None,
            "caller" => Some(on_stack(0)),
            _ => argument_number(name).map(|number| on_stack(4 + 4 * number)),
        })
    }

    fn meaning(self) -> String {
        let keys = self.keys;
        let what = match keys.marks {
            Mark::Task => "names packets after the task that draws them",
            Mark::Object => "starts an object",
            Mark::Part => "starts a part of the object",
            Mark::Draw if keys.by_texture => "starts a draw whose faces are known by their texels",
            Mark::Draw => "starts a draw",
            Mark::Source => "notes what the next faces are made from",
            Mark::Transform => "sets a transform, which ends a part or a draw",
            Mark::Face | Mark::Subface => "counts a face, whether or not it is then drawn",
            Mark::Point => "notes a projected vertex",
            Mark::Link => "has the watched values read",
        };
        let when = keys.watch.as_ref().map_or("each call".to_owned(), |value| format!("each change of {value}"));
        let values: Vec<_> = keys.is.iter().map(|value| value.text.as_str()).collect();
        let known_by = if values.is_empty() { String::new() } else { format!(", known by {}", values.join(" and ")) };
        format!("for the blender, {when} {what}{known_by}")
    }
}

/// Whether `expr` follows a pointer, or calls the game.
fn can_fault(expr: &Expr) -> bool {
    let is_pointer = |part: &Expr| matches!(part, Expr::Load(..)) || *part == IT;
    expr.any(&|part| matches!(part, Expr::Call(..)) || matches!(part, Expr::Load(_, at) if at.any(&is_pointer)))
}
