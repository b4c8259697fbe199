//! Reads a template's source, and shows diagnostics in it.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anyhow::{Context, Result, anyhow, ensure};
use cfnkit_template::limits::MAX_BYTES;
use cfnkit_template::parameters::Parameters;
use cfnkit_template::{Diagnostic, Node, Span};

use crate::style::inert;

/// Drawing a line costs its whole length for each diagnostic, and minified JSON is all one line.
const LONGEST_LINE_SHOWN: usize = 4096;

pub struct TemplateFile {
    pub name: String,
    /// Without a byte-order mark. Give it to [`cfnkit_template::read`].
    pub source: String,
    line_starts: OnceCell<Vec<usize>>,
}

impl TemplateFile {
    /// Reads the file at `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, source) = if path == Path::new("-") {
            ("standard input".to_owned(), text(io::stdin()))
        } else {
            (path.display().to_string(), File::open(path).map_err(Into::into).and_then(text))
        };
        let source = source.with_context(|| format!("cannot read a template from {name}"))?;
        Ok(Self { name, source, line_starts: OnceCell::new() })
    }

    /// The template and its parameters, for a command that can do nothing with a faulty one.
    pub fn parameters(&self) -> Result<(Node<'_>, Parameters<'_>)> {
        let template = self.accept(cfnkit_template::read(&self.source).map_err(|error| vec![error]))?;
        let parameters = self.accept(Parameters::read(&template))?;
        Ok((template, parameters))
    }

    /// Shows the diagnostics, if there are any, and then fails.
    pub fn accept<T>(&self, result: Result<T, Vec<Diagnostic>>) -> Result<T> {
        result.map_err(|errors| {
            errors.iter().for_each(|error| anstream::eprintln!("{}\n", self.render(error)));
            anyhow!("{} cannot be used until this is corrected", self.name)
        })
    }

    /// The line and the column at which `span` starts, each counted from 1.
    pub fn position(&self, span: Span) -> (usize, usize) {
        let start = self.source.floor_char_boundary(span.range().start);
        let (line, line_start) = self.line_at(start);
        (line, self.source[line_start..start].chars().count() + 1)
    }

    /// The diagnostic with its line of source, styled for an `anstream` stream.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        let span = diagnostic.span.range();
        let start = self.source.floor_char_boundary(span.start);
        let (line, line_start) = self.line_at(start);
        let text = self.source[line_start..].lines().next().unwrap_or_default();
        if text.len() > LONGEST_LINE_SHOWN {
            let place = Origin::path(&self.name).line(line).char_column(self.position(diagnostic.span).1);
            let report = Level::ERROR.primary_title(inert(&diagnostic.to_string())).element(place);
            return Renderer::styled().render(&[report]);
        }
        let marked = |offset: usize| text.floor_char_boundary(offset.saturating_sub(line_start));

        let path = inert(&diagnostic.path);
        let annotation = AnnotationKind::Primary.span(marked(start)..marked(span.end));
        let snippet = Snippet::source(text)
            .line_start(line)
            .path(&self.name)
            .annotation(annotation.label((!path.is_empty()).then_some(&path)));
        let report = Level::ERROR.primary_title(inert(&diagnostic.message)).element(snippet);
        Renderer::styled().render(&[report])
    }

    /// The number of the line that holds `offset`, and where that line starts.
    fn line_at(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter().chain(self.source.match_indices('\n').map(|(index, _)| index + 1)).collect()
        });
        let line = starts.partition_point(|start| *start <= offset);
        (line, starts[line - 1])
    }
}

fn text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_BYTES,
        "it is larger than {} MB; split it into nested stacks",
        MAX_BYTES >> 20
    );
    let mut text = String::from_utf8(bytes).ok().context("it is not UTF-8 text; save it as UTF-8")?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}
