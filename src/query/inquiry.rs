//! A request with its cursor opened and its defaults filled in.

use super::cursor::PageCursor;
use super::request::{AnswerOptions, Question, Request, Start, Want};
use super::starts::StartFinder;
use crate::budget::Tokenizer;
use crate::config::Config;
use crate::problem::Result;
use crate::render::{Format, NamedValues, Style};
use crate::select::Detail;

/// A question, and all that is settled about how to answer it.
#[derive(Clone)]
pub struct GraphInquiry<'a> {
    pub config: &'a Config,
    pub find_starts: StartFinder<'a>,
    pub question: Question,
    pub options: AnswerOptions,
    pub want: Want,
    /// That of the result when the cursor was made, if there is a cursor.
    pub fingerprint: Option<String>,
    generated_at: Option<&'a str>,
}

impl<'a> GraphInquiry<'a> {
    pub fn new(
        find_starts: StartFinder<'a>,
        config: &'a Config,
        request: &'a Request,
    ) -> Result<Self> {
        let mut options = request.options;
        let mut fingerprint = None;
        let question = match &request.start {
            Start::Question(question) => question.clone(),
            Start::Cursor(text) => {
                let cursor = PageCursor::decode(text)?;
                options = options.or(cursor.options);
                fingerprint = Some(cursor.fingerprint);
                cursor.question
            }
        };
        Ok(Self {
            config,
            find_starts,
            question,
            options: options.or(request.defaults),
            want: request.want,
            fingerprint,
            generated_at: request.generated_at.as_deref(),
        })
    }

    pub fn format(&self) -> Format {
        match self.options.format {
            Some(format) => format,
            None if self.question.is_list() => Format::Block,
            None => Format::Markdown,
        }
    }

    pub fn detail(&self) -> Detail {
        match self.options.detail {
            Some(detail) => detail,
            None if !self.question.is_list() => Detail::Full,
            // A diagram of a list would be of no use without its links.
            None if self.format() == Format::Mermaid => Detail::Summary,
            None => Detail::Preview,
        }
    }

    pub fn tokenizer(&self) -> Tokenizer {
        self.options
            .tokenizer
            .unwrap_or(self.config.output.first.tokenizer)
    }

    pub fn style(&self) -> Style {
        self.config.output.first.style()
    }

    /// A map or a `show` comes in pages only if that is asked for.
    pub fn is_paged(&self) -> bool {
        self.question.is_list() || self.options.limit.is_some() || self.options.offset.is_some()
    }

    /// What the answer says of itself, whatever the result.
    pub fn notes(&self) -> NamedValues {
        let is_dated = self.format() == Format::Json && matches!(self.question, Question::Map(_));
        match self.generated_at {
            Some(time) if is_dated => vec![("generated_at", time.into())],
            _ => Vec::new(),
        }
    }
}
