//! Guesses the outline that Mermaid will give a picture. It puts the shapes in tiers, so that each
//! arrow leads to a later one, and a page then shrinks the whole to its own width.

use std::collections::BTreeMap;

use super::picture::{Picture, Shape, Spread};

// All widths are in characters.
/// What fits a page with Mermaid's own spacing, and with less.
const ROOMY_WIDTH: usize = 60;
const CROWDED_WIDTH: usize = 110;
/// What a shape and an arrow take beside their text.
const SHAPE_MARGIN: usize = 3;
const ARROW_MARGIN: usize = 2;

pub fn spread(picture: &Picture<'_>) -> Spread {
    let bands = bands(picture);
    let sideways: usize = bands.values().filter_map(|band| band.iter().max()).sum();
    let downward = bands.values().map(|band| band.iter().sum::<usize>()).max();
    // Mermaid packs a tier less tightly than this guess does, so a small gain is none.
    let is_narrower_downward = downward.is_some_and(|width| 5 * width < 4 * sideways);
    if sideways <= ROOMY_WIDTH {
        Spread::Roomy
    } else if sideways > CROWDED_WIDTH && is_narrower_downward {
        Spread::Deep
    } else {
        Spread::Crowded
    }
}

/// The widths of what lies in each band. The even bands are the tiers, and the odd ones the gaps
/// between them. An arrow crosses all between its ends, and has its words in the middle.
fn bands(picture: &Picture<'_>) -> BTreeMap<usize, Vec<usize>> {
    let shapes = &picture.shapes;
    let arrows = picture.arrows.iter();
    let arrows = arrows.filter(|(arrow, _)| arrow.later_end() < shapes.len());
    let mut targets = vec![Vec::new(); shapes.len()];
    for (arrow, _) in arrows.clone() {
        targets[arrow.source.0].push(arrow.target.0);
    }
    let tiers = tiers(&targets);
    let mut bands: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (shape, tier) in shapes.iter().zip(&tiers) {
        bands.entry(2 * tier).or_default().push(width_of(shape));
    }
    for (arrow, words) in arrows {
        let first = tiers[arrow.source.0].min(tiers[arrow.target.0]);
        let last = tiers[arrow.source.0].max(tiers[arrow.target.0]);
        let label = words.join(", ").chars().count();
        for band in 2 * first + 1..2 * last {
            let text = if band == first + last { label } else { 0 };
            bands.entry(band).or_default().push(ARROW_MARGIN + text);
        }
    }
    bands
}

fn width_of(shape: &Shape<'_>) -> usize {
    let caption = shape.caption.chars().count();
    SHAPE_MARGIN + shape.label.chars().count().max(caption)
}

/// For each shape, the longest way to it. An arrow that closes a circle does not count.
fn tiers(targets: &[Vec<usize>]) -> Vec<usize> {
    let mut tiers = vec![0; targets.len()];
    let mut is_placed = vec![false; targets.len()];
    for shape in targets_first(targets).into_iter().rev() {
        is_placed[shape] = true;
        for &target in targets[shape].iter().filter(|&&target| !is_placed[target]) {
            tiers[target] = tiers[target].max(tiers[shape] + 1);
        }
    }
    tiers
}

/// The shapes, each after those that it leads to, but for circles.
fn targets_first(targets: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; targets.len()];
    for shape in 0..targets.len() {
        visit(shape, targets, &mut is_seen, &mut order);
    }
    order
}

/// It goes no deeper than a picture has arrows, which the hosts' limits bound.
fn visit(shape: usize, targets: &[Vec<usize>], is_seen: &mut [bool], order: &mut Vec<usize>) {
    if std::mem::replace(&mut is_seen[shape], true) {
        return;
    }
    for &target in &targets[shape] {
        visit(target, targets, is_seen, order);
    }
    order.push(shape);
}
