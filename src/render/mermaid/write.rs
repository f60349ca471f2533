//! A picture as Mermaid text.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::picture::{Mark, Picture, Shape, Spread, Stroke};
use crate::graph::NodeKind;
use crate::render::document::{Document, Frame};
use crate::render::fields::as_words;
use crate::render::marker;
use crate::render::out::Out;
use crate::render::style::Direction;
use crate::text;

/// The start of a crowded overview's front matter.
const CROWDED_SETTINGS: &str = "---\nconfig:\n  themeVariables: {fontSize: 20px}\n  \
    flowchart: {padding: 8, minNodeWidth: 0, ";
/// Its end. Only width is scarce, so the gaps that add height are wide.
const SIDEWAYS_GAPS: &str = "nodeSpacing: 50, rankSpacing: 30}\n---";
const DOWNWARD_GAPS: &str = "nodeSpacing: 15, rankSpacing: 80}\n---";

/// A Mermaid class and its style. Colours are translucent, so that text reads in light and dark
/// themes; some hosts overrule a colour for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Paint {
    class: &'static str,
    style: &'static str,
}

const FOCUS: Paint = Paint {
    class: "focus",
    style: "fill:#3366cc66,stroke:#36c,stroke-width:4px",
};
const ADDED: Paint = Paint {
    class: "added",
    style: "fill:#33993366,stroke:#393,stroke-width:4px",
};
const REMOVED: Paint = Paint {
    class: "removed",
    style: "fill:#cc333366,stroke:#c33,stroke-width:4px",
};
const MORE: Paint = Paint {
    class: "more",
    style: "stroke-dasharray:4",
};

/// How the nodes of one kind are drawn. Looks are in the order of their classes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KindLook {
    paint: Paint,
    /// What several such nodes are called.
    title: &'static str,
    /// The brackets that give the shape its outline.
    open: &'static str,
    close: &'static str,
}

impl KindLook {
    fn of(kind: &NodeKind) -> &'static Self {
        match kind {
            NodeKind::Service => &Self {
                paint: Paint {
                    class: "service",
                    style: "fill:#3366cc22,stroke:#36c",
                },
                title: "Services",
                open: "[",
                close: "]",
            },
            NodeKind::Database => &Self {
                paint: Paint {
                    class: "database",
                    style: "fill:#33993333,stroke:#393",
                },
                title: "Databases",
                open: "[(",
                close: ")]",
            },
            NodeKind::Queue => &Self {
                paint: Paint {
                    class: "queue",
                    style: "fill:#cc770033,stroke:#c70",
                },
                title: "Queues",
                open: ">",
                close: "]",
            },
            NodeKind::CloudResource => &Self {
                paint: Paint {
                    class: "resource",
                    style: "fill:#8855cc33,stroke:#85c",
                },
                title: "Resources",
                open: "{{",
                close: "}}",
            },
            NodeKind::Api | NodeKind::Other(_) => &Self {
                paint: Paint {
                    class: "other",
                    style: "fill:#77777722,stroke:#777",
                },
                title: "Others",
                open: "([",
                close: "])",
            },
        }
    }
}

impl Document for Picture<'_> {
    fn items(&self) -> usize {
        self.shapes.len() - self.fixed_shapes()
    }

    fn nodes(&self, end: usize) -> usize {
        end + self.fixed_shapes()
    }

    fn write(&self, shown: Range<usize>, frame: &Frame<'_>, out: &mut Out<'_>) {
        let shapes = &self.shapes[..self.nodes(shown.end)];
        self.write_opening(out);
        marker::write("%% ", frame.file, out);
        if self.is_overview {
            write_groups(shapes, &self.unboxed_looks(), out);
        } else {
            write_shapes(shapes, out);
        }
        self.write_arrows(shapes, out);

        let mut paints: Vec<Paint> = shapes.iter().map(Shape::paint).collect();
        let left_out = self.left_out(shapes.len());
        if !left_out.is_empty() {
            write_left_out(&left_out, frame, out);
            paints.push(MORE);
        } else if shapes.is_empty() {
            out.raw("none[\"Nothing to show\"]").end_line();
        }
        if self.undrawn_arrows > 0 {
            let count = self.undrawn_arrows;
            out.show(format_args!("more_links[\"Links: +{count} more\"]"));
            out.raw(":::").raw(MORE.class).end_line();
            paints.push(MORE);
        }
        write_classes(paints, out);
        if !frame.notes.is_empty() {
            // Mermaid looks for directives even inside a comment.
            out.raw("%% ")
                .raw(&as_words(frame.notes).replace('%', ""))
                .end_line();
        }
    }
}

impl Picture<'_> {
    /// How many shapes no cut takes: a star is never without its centre.
    fn fixed_shapes(&self) -> usize {
        let first = self.shapes.first();
        usize::from(first.is_some_and(|shape| shape.mark == Some(Mark::Focus)))
    }

    /// The settings and the direction. A page shrinks a wide picture, so a crowded one gets larger
    /// text and less space beside its shapes.
    fn write_opening(&self, out: &mut Out<'_>) {
        let direction = match self.style.direction {
            Direction::Auto if self.spread == Spread::Deep => Direction::TB,
            Direction::Auto => Direction::LR,
            chosen => chosen,
        };
        if self.spread != Spread::Roomy {
            let gaps = match direction {
                Direction::LR | Direction::RL => SIDEWAYS_GAPS,
                _ => DOWNWARD_GAPS,
            };
            out.raw(CROWDED_SETTINGS).raw(gaps).end_line();
        }
        out.show(format_args!("flowchart {direction:?}")).end_line();
    }

    /// A box would stretch across the picture if arrows lead out of it, or if the picture is deep.
    /// Mermaid 11 often fails to lay out such a box.
    fn unboxed_looks(&self) -> BTreeSet<&'static KindLook> {
        if self.spread == Spread::Deep {
            return self.shapes.iter().map(Shape::look).collect();
        }
        let sources = self
            .arrows
            .keys()
            .filter_map(|arrow| self.shapes.get(arrow.source.0));
        sources.map(Shape::look).collect()
    }

    /// The arrows between the shapes that are drawn.
    fn write_arrows(&self, shapes: &[Shape<'_>], out: &mut Out<'_>) {
        let mut arrows: Vec<_> = self
            .arrows
            .iter()
            .filter(|(arrow, _)| arrow.later_end() < shapes.len())
            .collect();
        // By id rather than by rank, so that an edit moves few lines.
        arrows.sort_by_key(|(arrow, _)| (&shapes[arrow.source.0].id, &shapes[arrow.target.0].id));
        for (arrow, words) in arrows {
            let line = match arrow.stroke {
                Stroke::Solid => " -->",
                Stroke::Dotted => " -.->",
                Stroke::Undirected => " -.-",
                Stroke::Thick => " ==>",
                Stroke::BothWays => " <-->",
            };
            out.raw(&shapes[arrow.source.0].id).raw(line);
            if !words.is_empty() {
                out.raw("|\"").label(&words.join(", ")).raw("\"|");
            }
            out.raw(" ").raw(&shapes[arrow.target.0].id).end_line();
        }
    }

    /// How many nodes of each look are missing if only the first shapes are drawn.
    fn left_out(&self, drawn: usize) -> BTreeMap<&'static KindLook, usize> {
        let mut counts = BTreeMap::new();
        for (kind, count) in &self.undrawn {
            *counts.entry(KindLook::of(kind)).or_default() += count;
        }
        for shape in &self.shapes[drawn..] {
            *counts.entry(shape.look()).or_default() += 1;
        }
        counts
    }
}

impl Shape<'_> {
    fn look(&self) -> &'static KindLook {
        KindLook::of(&self.node.kind)
    }

    fn paint(&self) -> Paint {
        match self.mark {
            Some(Mark::Focus) => FOCUS,
            Some(Mark::Added) => ADDED,
            Some(Mark::Removed) => REMOVED,
            None => self.look().paint,
        }
    }
}

fn write_shapes<'s>(shapes: impl IntoIterator<Item = &'s Shape<'s>>, out: &mut Out<'_>) {
    for shape in shapes {
        let look = shape.look();
        out.raw(&shape.id)
            .raw(look.open)
            .raw("\"")
            .label(&shape.label);
        if !shape.caption.is_empty() {
            out.raw("<br>").label(&shape.caption);
        }
        out.raw("\"").raw(look.close);
        out.raw(":::").raw(shape.paint().class).end_line();
    }
}

/// By look, with a box around the stores of each kind that may have one.
fn write_groups(shapes: &[Shape<'_>], unboxed: &BTreeSet<&KindLook>, out: &mut Out<'_>) {
    let mut sorted: Vec<&Shape<'_>> = shapes.iter().collect();
    sorted.sort_by_key(|shape| (shape.look().paint.class, &shape.node.id));
    for group in sorted.chunk_by(|a, b| a.look() == b.look()) {
        let members = group.iter().copied();
        let is_boxed = group[0].node.kind.is_resource() && !unboxed.contains(group[0].look());
        if !is_boxed || group.len() == 1 {
            write_shapes(members, out);
            continue;
        }
        let KindLook {
            paint: Paint { class, .. },
            title,
            ..
        } = group[0].look();
        out.show(format_args!("subgraph g_{class}[\"{title}\"]"))
            .end_line();
        write_shapes(members, out);
        out.raw("end").end_line();
        out.show(format_args!("style g_{class} fill:none,stroke:#94a3b8"))
            .end_line();
    }
}

/// One "+N more" node for each look, and a comment on how to get them.
fn write_left_out(counts: &BTreeMap<&KindLook, usize>, frame: &Frame<'_>, out: &mut Out<'_>) {
    for (look, count) in counts {
        let KindLook {
            paint: Paint { class, .. },
            title,
            ..
        } = look;
        out.show(format_args!("more_{class}[\"{title}: +{count} more\"]"));
        out.raw(":::").raw(MORE.class).end_line();
    }
    let total = text::counted(counts.values().sum(), "node");
    out.raw("%% Left out: ")
        .raw(&total)
        .raw(" with their links. ");
    out.raw("For the rest: ").raw(frame.rest).end_line();
}

/// Defines each class once.
fn write_classes(mut paints: Vec<Paint>, out: &mut Out<'_>) {
    paints.sort_unstable_by_key(|paint| paint.class);
    paints.dedup_by_key(|paint| paint.class);
    for Paint { class, style } in paints {
        out.raw("classDef ")
            .raw(class)
            .raw(" ")
            .raw(style)
            .end_line();
    }
}
