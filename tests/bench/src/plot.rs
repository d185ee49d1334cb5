//! Latency against load as an SVG, with both axes logarithmic.

use std::fmt::{Result, Write};

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 420.0;
const COLORS: [&str; 2] = ["#0b62c4", "#c8500a"];

pub struct Curve {
    pub system: &'static str,
    pub points: Vec<Point>,
}

pub struct Point {
    pub offered: f64,
    pub p50: f64,
    pub p99: f64,
}

struct Axis {
    /// Round values, the first and last of which are its ends.
    ticks: Vec<f64>,
    from_pixel: f64,
    to_pixel: f64,
}

impl Axis {
    fn spanning(values: impl Iterator<Item = f64> + Clone, from_pixel: f64, to_pixel: f64) -> Self {
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
        let round: Vec<f64> = (0..9)
            .flat_map(|power| [1, 2, 5].map(|digit| f64::from(digit * 10_i32.pow(power)) / 100.0))
            .collect();
        let first = round.iter().rposition(|tick| *tick <= low).unwrap_or(0);
        let last = round.iter().position(|tick| *tick > high).unwrap_or(round.len() - 1);
        Self { ticks: round[first.min(last - 1)..=last].to_vec(), from_pixel, to_pixel }
    }

    fn pixel(&self, value: f64) -> f64 {
        let (low, high) = (self.ticks[0], self.ticks[self.ticks.len() - 1]);
        (self.from_pixel + (self.to_pixel - self.from_pixel) * (value / low).log(high / low)).round()
    }
}

pub fn write_svg(out: &mut String, curves: &[Curve]) -> Result {
    let (left, right, top, bottom) = (70.0, WIDTH - 30.0, 45.0, HEIGHT - 55.0);
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let x = Axis::spanning(points().map(|point| point.offered), left, right);
    let y = Axis::spanning(points().flat_map(|point| [point.p50, point.p99]), bottom, top);

    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13">"#
    )?;
    writeln!(
        out,
        r#"<title>Latency against offered load</title><rect width="100%" height="100%" fill="white"/>"#
    )?;
    for tick in &x.ticks {
        let at = x.pixel(*tick);
        writeln!(out, r#"<path d="M{at} {top}V{bottom}" stroke="gainsboro"/>"#)?;
        writeln!(out, r#"<text x="{at}" y="{bottom}" dy="18" text-anchor="middle">{tick}</text>"#)?;
    }
    for tick in &y.ticks {
        let at = y.pixel(*tick);
        writeln!(out, r#"<path d="M{left} {at}H{right}" stroke="gainsboro"/>"#)?;
        writeln!(out, r#"<text x="{left}" y="{at}" dx="-8" dy="4" text-anchor="end">{tick}</text>"#)?;
    }
    writeln!(
        out,
        r#"<text x="52%" y="{bottom}" dy="42" text-anchor="middle">Orders offered per second</text>"#
    )?;
    writeln!(
        out,
        r#"<text transform="translate(20 {}) rotate(-90)" text-anchor="middle">Latency in ms</text>"#,
        (top + bottom) / 2.0
    )?;

    let mut legend = left;
    for (Curve { system, points }, color) in curves.iter().zip(COLORS) {
        for (percentile, dashes) in [("p50", "none"), ("p99", "6 4")] {
            let latency = |point: &Point| if percentile == "p50" { point.p50 } else { point.p99 };
            let stroke =
                format!(r#"fill="none" stroke="{color}" stroke-width="2" stroke-dasharray="{dashes}""#);
            let mut corners = String::new();
            for point in points {
                let (x, y) = (x.pixel(point.offered), y.pixel(latency(point)));
                write!(corners, "{x},{y} ")?;
                writeln!(out, r#"<circle cx="{x}" cy="{y}" r="3" fill="{color}"/>"#)?;
            }
            writeln!(out, r#"<polyline points="{}" {stroke}/>"#, corners.trim_end())?;
            writeln!(
                out,
                r#"<path d="M{legend} 22h26" {stroke}/><text x="{legend}" dx="32" y="26">{system} {percentile}</text>"#
            )?;
            legend += 140.0;
        }
    }
    writeln!(out, "</svg>")
}
