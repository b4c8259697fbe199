//! The source as the YAML parser sees it.
//!
//! CloudFormation reads YAML 1.1. The parser follows YAML 1.2, and has no option for two things that only 1.1
//! allows, so this input hides them from the parser's checks.

use granit_parser::input::{SkipTabs, WhitespaceResult, is_flow};
use granit_parser::{BorrowedInput, Input, StrInput};

pub(super) struct LenientInput<'a>(pub StrInput<'a>);

/// The trait has defaults for most of these methods, but those of `StrInput` are much faster.
macro_rules! delegate {
    ($(fn $name:ident(&mut self $(, $argument:ident: $kind:ty)*) -> $result:ty;)*) => {
        $(fn $name(&mut self $(, $argument: $kind)*) -> $result { self.0.$name($($argument),*) })*
    };
    ($(fn $name:ident(&self $(, $argument:ident: $kind:ty)*) -> $result:ty;)*) => {
        $(fn $name(&self $(, $argument: $kind)*) -> $result { self.0.$name($($argument),*) })*
    };
}

impl Input for LenientInput<'_> {
    /// A lone dash may be an item, as in `!Join [-, [a, b]]`. The parser finds one by peeking at the comma.
    fn peek_nth(&self, n: usize) -> char {
        match self.0.peek_nth(n) {
            next if n == 1 && is_flow(next) && self.0.peek() == '-' => '_',
            other => other,
        }
    }

    /// A comment may follow a closing quote or bracket with no space.
    fn skip_ws_to_eol_blanks(&mut self, tabs: SkipTabs) -> (usize, WhitespaceResult) {
        let (count, found) = self.0.skip_ws_to_eol_blanks(tabs);
        (count, WhitespaceResult::new(found.found_tabs(), found.has_valid_yaml_ws() || self.0.peek() == '#'))
    }

    delegate! {
        fn buflen(&self) -> usize;
        fn bufmaxlen(&self) -> usize;
        fn peek(&self) -> char;
        fn byte_offset(&self) -> Option<usize>;
        fn slice_bytes(&self, start: usize, end: usize) -> Option<&str>;
        fn next_is_document_indicator(&self) -> bool;
        fn next_is_document_start(&self) -> bool;
        fn next_is_document_end(&self) -> bool;
    }

    delegate! {
        fn lookahead(&mut self, count: usize) -> ();
        fn raw_read_ch(&mut self) -> char;
        fn raw_read_non_breakz_ch(&mut self) -> Option<char>;
        fn skip(&mut self) -> ();
        fn skip_n(&mut self, count: usize) -> ();
        fn skip_while_non_breakz(&mut self) -> usize;
        fn skip_while_blank(&mut self) -> usize;
        fn fetch_block_scalar_line(&mut self, out: &mut String) -> usize;
        fn take_quoted_scalar_chunk(&mut self, single: bool) -> (&str, usize);
        fn fetch_plain_scalar_chunk(&mut self, out: &mut String, count: usize, flow: bool) -> (bool, usize);
        fn skip_plain_scalar_chunk(&mut self, count: usize, flow: bool) -> (bool, usize);
    }
}

impl<'a> BorrowedInput<'a> for LenientInput<'a> {
    fn slice_borrowed(&self, start: usize, end: usize) -> Option<&'a str> {
        self.0.slice_borrowed(start, end)
    }
}
