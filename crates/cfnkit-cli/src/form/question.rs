//! Asks for one parameter, until the answer is one that it accepts.

use std::io;

use anyhow::Result;
use cfnkit_template::parameters::{Parameter, Widget};
use inquire::list_option::ListOption;
use inquire::{Confirm, InquireError, MultiSelect, Password, PasswordDisplayMode, Select, Text};

use crate::output::say;
use crate::style::{BAD, FAINT, GOOD, inert, note};
use crate::text_file;

const NONE: &str = "(none)";
const PAGE_ROWS: usize = 10;

pub struct Question<'q> {
    pub parameter: &'q Parameter,
    /// What the region has of this kind.
    pub region: Option<&'q [String]>,
}

impl Question<'_> {
    /// `fault` is why the value that is `offered` will not do.
    pub fn ask(&self, offered: Option<&str>, mut fault: Option<String>) -> Result<String> {
        let Parameter { description, no_echo, widget, kind, .. } = self.parameter;
        if let Some(description) = description {
            let words: Vec<_> = description.split_whitespace().collect();
            say(format!("{FAINT}{}{FAINT:#}", words.join(" ")));
        }
        let choices = self.choices();
        let mut answer = offered.unwrap_or_default().to_owned();
        loop {
            // What is not shown cannot be corrected, only kept or replaced.
            let keepable = Some(&*answer).filter(|it| !it.is_empty() && fault.is_none());
            if let Some(fault) = &fault {
                say(format!("{BAD}✗{BAD:#} {fault}"));
            }
            answer = match widget {
                Some(Widget::TextArea) if self.keeps(keepable)? => answer,
                Some(Widget::TextArea) if *no_echo => self.secret_lines()?,
                Some(Widget::TextArea) => self.lines()?,
                _ if *no_echo && self.keeps(keepable)? => answer,
                _ if *no_echo => self.secret()?,
                Some(Widget::Checkbox) => self.checkbox(&answer)?,
                None if choices.is_empty() => self.line(&answer)?,
                None if kind.is_list => self.several(&choices, &answer)?,
                None => self.one(&choices, &answer)?,
            };
            fault = self.parameter.check(&answer).err();
            if fault.is_none() {
                return Ok(answer);
            }
        }
    }

    fn title(&self) -> String {
        let Parameter { name, label, .. } = self.parameter;
        inert(&label.as_ref().map_or_else(|| name.clone(), |label| format!("{label} ({name})")))
    }

    /// Empty if the answer is to be typed.
    fn choices(&self) -> Vec<&str> {
        let allowed = &self.parameter.allowed_values;
        let all = if allowed.is_empty() { self.region.unwrap_or_default() } else { allowed };
        let is_there =
            |choice: &&String| choice.is_empty() || self.region.is_none_or(|list| list.contains(choice));
        let fits = |choice: &&String| self.parameter.kind.is_list || self.parameter.check(choice).is_ok();
        all.iter().filter(is_there).filter(fits).map(String::as_str).collect()
    }

    fn keeps(&self, value: Option<&str>) -> Result<bool> {
        let Some(value) = value else { return Ok(false) };
        if !self.parameter.no_echo {
            value.lines().for_each(|line| say(format!("  {line}")));
        }
        Ok(Confirm::new(&format!("{}: keep the current value?", self.title())).with_default(true).prompt()?)
    }

    fn line(&self, current: &str) -> Result<String> {
        let (title, shown) = (format!("{}:", self.title()), inert(current));
        let hints = [
            self.parameter.kind.is_list.then_some("commas between items"),
            self.parameter.allow_empty.then_some("may be left blank"),
        ];
        let hints = hints.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let mut prompt = Text::new(&title).with_initial_value(&shown);
        prompt.help_message = Some(&*hints).filter(|hints| !hints.is_empty());
        let answer = prompt.prompt()?;
        Ok(if answer == shown { current.into() } else { answer })
    }

    /// The terminal's own line editing, which takes a paste of many lines whole.
    fn lines(&self) -> Result<String> {
        let hint = "end with a line that has only a full stop";
        say(format!("{GOOD}?{GOOD:#} {}: {FAINT}[{hint}]{FAINT:#}", self.title()));
        let mut lines = Vec::new();
        for line in io::stdin().lines() {
            match line? {
                end if end == "." => return Ok(lines.join("\n")),
                line => lines.push(line),
            }
        }
        // Ctrl-D ends a text. With nothing typed, it may as well be a terminal that has closed.
        if lines.is_empty() { Err(InquireError::OperationCanceled.into()) } else { Ok(lines.join("\n")) }
    }

    fn secret(&self) -> Result<String> {
        let title = format!("{}:", self.title());
        let prompt = Password::new(&title).with_display_mode(PasswordDisplayMode::Masked);
        Ok(prompt.with_custom_confirmation_message("The same again:").prompt()?)
    }

    /// A terminal would show a paste of many lines, so they come from a file.
    fn secret_lines(&self) -> Result<String> {
        loop {
            let title = format!("Path of a file that holds {}:", self.title());
            let path =
                Text::new(&title).with_help_message("the text is a secret, so do not paste it").prompt()?;
            if path.is_empty() {
                return Ok(path);
            }
            match text_file::read(path.as_ref()) {
                Ok(text) => return Ok(text.replace("\r\n", "\n")),
                Err(error) => say(format!("{BAD}✗{BAD:#} That file cannot be read: {error:#}")),
            }
        }
    }

    fn checkbox(&self, current: &str) -> Result<String> {
        let is_ticked =
            Confirm::new(&format!("{}:", self.title())).with_default(current == "yes").prompt()?;
        Ok(if is_ticked { "yes" } else { "no" }.into())
    }

    fn one(&self, choices: &[&str], current: &str) -> Result<String> {
        let blank = (self.parameter.allow_empty && !choices.contains(&"")).then_some("");
        let choices: Vec<_> = blank.into_iter().chain(choices.iter().copied()).collect();
        let (title, cursor) = (format!("{}:", self.title()), self.places(&choices, current));
        let prompt = Select::new(&title, labels(&choices)).with_page_size(PAGE_ROWS);
        let picked = prompt.with_starting_cursor(cursor.first().copied().unwrap_or(0)).raw_prompt()?;
        Ok(choices[picked.index].into())
    }

    fn several(&self, choices: &[&str], current: &str) -> Result<String> {
        let (title, ticked) = (format!("{}:", self.title()), self.places(choices, current));
        let prompt = MultiSelect::new(&title, labels(choices)).with_page_size(PAGE_ROWS);
        let mut picked = prompt.with_default(&ticked).raw_prompt()?;
        // Items that stay keep their order: a subnet whose zone changes is replaced.
        picked.sort_by_key(|it| ticked.iter().position(|index| *index == it.index).unwrap_or(usize::MAX));
        Ok(picked.iter().map(|ListOption { index, .. }| choices[*index]).collect::<Vec<_>>().join(","))
    }

    /// Where the items of `current` are among `choices`.
    fn places(&self, choices: &[&str], current: &str) -> Vec<usize> {
        let place = |item: &str| {
            let place = choices.iter().position(|choice| *choice == item);
            if place.is_none() && !item.is_empty() && self.region.is_some() {
                note(&format!("{item} is not among this region's choices."));
            }
            place
        };
        self.parameter.kind.items(current).into_iter().filter_map(place).collect()
    }
}

fn labels(choices: &[&str]) -> Vec<String> {
    choices.iter().map(|choice| if choice.is_empty() { NONE.into() } else { inert(choice) }).collect()
}
