//! Fits a document to a budget, notice included: on one page, or on as many as it needs.

use std::ops::RangeInclusive;

use super::ceiling::Budget;
use super::count::Tokenizer;
use super::search::{CutSearch, Fitted, WriteRun};
use crate::problem::Result;
use crate::render::{Document, Frame, Out};

/// Items beyond what a budget holds at this price are not worth weighing.
const FEWEST_TOKENS_PER_ITEM: usize = 8;

/// One page of a document, with the name of its file.
#[derive(Clone)]
pub struct FittedPage {
    pub file: String,
    pub fitted: Fitted,
}

/// The longest run of the document's first items that fits.
pub fn fit(
    document: &dyn Document,
    frame: Frame<'_>,
    budget: Budget,
    tokenizer: Tokenizer,
) -> Result<Fitted> {
    let frame = with_budget(frame, budget);
    CutSearch::new(budget, tokenizer, &|end, out| {
        document.write(0..end, &frame, out)
    })
    .with_weights(document.weights(budget.tokens() / FEWEST_TOKENS_PER_ITEM))
    .run(0..=document.items())
}

/// As [`fit`], where only the text is wanted. A token has at least one byte, so a short text needs
/// no count, and no vocabulary.
pub fn fit_text(
    document: &dyn Document,
    frame: Frame<'_>,
    budget: Budget,
    tokenizer: Tokenizer,
) -> Result<String> {
    let within = with_budget(frame, budget);
    let has_few_items = document.items() <= budget.tokens() / FEWEST_TOKENS_PER_ITEM;
    let whole = has_few_items
        .then(|| Out::collect(|out| document.write(0..document.items(), &within, out)));
    match whole.filter(|text| text.len() <= budget.tokens()) {
        Some(text) => Ok(text),
        None => Ok(fit(document, frame, budget, tokenizer)?.text),
    }
}

fn with_budget(frame: Frame<'_>, budget: Budget) -> Frame<'_> {
    Frame {
        budget: Some(budget.tokens()),
        ..frame
    }
}

/// Fits anything that can be written up to a given end, with `ends` as the least and the most that
/// will do.
pub fn fit_by(
    ends: RangeInclusive<usize>,
    budget: Budget,
    tokenizer: Tokenizer,
    write: &WriteRun<'_>,
) -> Result<Fitted> {
    CutSearch::new(budget, tokenizer, write).run(ends)
}

/// One page if the essential items fit on one, and otherwise as many as they need. `file_name`
/// names the nth page, counting from 1.
pub fn paginate(
    document: &dyn Document,
    frame: Frame<'_>,
    file_name: &dyn Fn(usize) -> String,
    budget: Budget,
    tokenizer: Tokenizer,
) -> Result<Vec<FittedPage>> {
    // Every item costs a token, so a longer document need not be tried on one page.
    if document.essential() < budget.tokens() {
        let file = file_name(1);
        let fitted = fit(
            document,
            Frame {
                file: Some(&file),
                ..frame
            },
            budget,
            tokenizer,
        )?;
        if fitted.end >= document.least_on_one_page() {
            return Ok(vec![FittedPage { file, fitted }]);
        }
    }
    let mut pages: Vec<FittedPage> = Vec::new();
    let mut start = 0;
    while start < document.essential() {
        let file = file_name(pages.len() + 1);
        let next_file = file_name(pages.len() + 2);
        let frame = Frame {
            file: Some(&file),
            next_file: Some(&next_file),
            ..with_budget(frame, budget)
        };

        let fitted = CutSearch::new(budget, tokenizer, &|count, out| {
            document.write(start..start + count, &frame, out);
        })
        .run(1..=document.paged_items() - start)?;
        start += fitted.end;
        pages.push(FittedPage { file, fitted });
    }
    Ok(pages)
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::render::Out;

    const BUDGET: usize = 300;
    /// Of one token, and so short that no value of a few of them is shortened.
    const WORD: &str = " a";

    /// A document whose parts cost exactly the given tokens.
    #[derive(Default)]
    struct PricedDocument {
        head: usize,
        items: Vec<usize>,
        /// Written if there are items after those shown.
        notice: usize,
        essential: usize,
        /// A user's value, which may be shortened.
        value: usize,
    }

    impl Document for PricedDocument {
        fn items(&self) -> usize {
            self.items.len()
        }

        fn essential(&self) -> usize {
            self.essential
        }

        fn write(&self, shown: Range<usize>, _: &Frame<'_>, out: &mut Out<'_>) {
            let notice = if shown.end < self.items() {
                self.notice
            } else {
                0
            };
            let items: usize = self.items[shown].iter().sum();
            let value = WORD.repeat(self.value);
            let value = out.clipped(&value);
            out.raw(&WORD.repeat(self.head + items + notice))
                .raw(&value);
        }
    }

    fn fitted(document: &PricedDocument) -> Result<Fitted> {
        let budget = Budget::try_from(BUDGET).unwrap();
        fit(document, Frame::default(), budget, Tokenizer::Cl100k)
    }

    #[test]
    fn the_longest_run_that_fits_with_its_notice_is_kept() {
        // The items, the notice, and the end and the tokens of the result.
        let cases = [
            (vec![], 20, 0, 0),
            (vec![100; 3], 20, 3, 300),
            (vec![100, 100, 101], 20, 2, 220),
            (vec![100; 4], 0, 3, 300),
            (vec![100; 4], 1, 2, 201),
            (vec![1; 5000], 20, 280, 300),
            // An item that is too large hides those after it.
            (vec![10, 900, 10], 20, 1, 30),
            (vec![900], 20, 0, 20),
            ([vec![1; 200], vec![90; 200]].concat(), 5, 201, 295),
            // The whole needs no notice, so it fits although the runs before it do not.
            (vec![10; 30], 120, 30, 300),
        ];
        for (case, (items, notice, end, tokens)) in cases.into_iter().enumerate() {
            let result = fitted(&PricedDocument {
                items,
                notice,
                ..PricedDocument::default()
            })
            .unwrap();
            assert_eq!((result.end, result.tokens), (end, tokens), "case {case}");
        }
    }

    #[test]
    fn a_long_value_is_shortened_only_if_something_must_go() {
        // The head, the value, the items, and whether the value is shortened.
        let cases = [
            (0, 250, 5, false),
            (0, 250, 10, true),
            (0, 5000, 10, true),
            (280, 100, 0, true),
        ];
        for (head, value, items, is_shortened) in cases {
            let document = PricedDocument {
                head,
                value,
                items: vec![10; items],
                ..PricedDocument::default()
            };
            let result = fitted(&document).unwrap();
            assert!(result.tokens <= BUDGET);
            assert_eq!(result.end, items, "{head} {value} {items}");
            assert_eq!(
                result.text.contains('…'),
                is_shortened,
                "{head} {value} {items}"
            );
        }
    }

    #[test]
    fn if_nothing_fits_the_problem_names_a_budget_that_would_do() {
        let document = PricedDocument {
            head: 400,
            items: vec![10],
            notice: 5,
            ..PricedDocument::default()
        };
        let problem = fitted(&document).unwrap_err().to_string();
        assert!(problem.contains("a budget of 407 or more"), "{problem}");
    }

    #[test]
    fn pages_are_added_only_for_essential_items() {
        // How many items there are, how many are essential, and how many are on each page.
        let cases: [(usize, usize, &[usize]); 5] = [
            (0, 0, &[0]),
            (9, 0, &[2]),
            (9, 2, &[2]),
            (9, 3, &[2, 2]),
            (7, 7, &[2, 2, 3]),
        ];
        for (items, essential, expected) in cases {
            let document = PricedDocument {
                items: vec![100; items],
                notice: 20,
                essential,
                ..PricedDocument::default()
            };
            let budget = Budget::try_from(BUDGET).unwrap();
            let pages = paginate(
                &document,
                Frame::default(),
                &|n| n.to_string(),
                budget,
                Tokenizer::Cl100k,
            );
            let counts: Vec<usize> = pages.unwrap().iter().map(|page| page.fitted.end).collect();
            assert_eq!(counts, expected, "{essential} of {items}");
        }
    }
}
