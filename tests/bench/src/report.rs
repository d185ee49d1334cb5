//! What is printed: a row for each window as it ends, and the findings at the end.

use crate::load::Sample;
use crate::usage::Usage;
use std::cell::{Cell, RefCell};
use std::time::Duration;

pub struct Row {
    pub sample: Sample,
    pub usage: Vec<Usage>,
}

impl Row {
    pub fn rate(&self) -> f64 {
        self.sample.rate()
    }

    pub fn p50(&self) -> f64 {
        self.sample.latencies.p50()
    }

    pub fn p99(&self) -> f64 {
        self.sample.latencies.p99()
    }

    /// In microseconds, everything on the machine together.
    pub fn cpu_per_order(&self) -> f64 {
        self.per_order(self.usage.iter().map(|usage| usage.cpu).sum())
    }

    fn per_order(&self, cpu: Duration) -> f64 {
        cpu.as_secs_f64() * 1e6 / self.sample.orders as f64
    }
}

#[derive(Default)]
pub struct Report {
    has_heading: Cell<bool>,
    findings: RefCell<Vec<(String, String)>>,
}

impl Report {
    pub fn print(&self, row: &Row, what: &str, system: &str) {
        if !self.has_heading.replace(true) {
            println!(
                "{:<40}{:<9}{:>9}{:>10}{:>10}{:>14}",
                "", "system", "orders/s", "p50 ms", "p99 ms", "CPU µs/order"
            );
        }
        let refused = match row.sample.refused {
            0 => String::new(),
            refused => format!("  and {refused} refused with 429"),
        };
        let (rate, p50, p99, cpu) = (row.rate(), row.p50(), row.p99(), row.cpu_per_order());
        println!("{what:<40}{system:<9}{rate:>9.0}{p50:>10.2}{p99:>10.2}{cpu:>14.0}{refused}");

        let list = |figure: &dyn Fn(&Usage) -> Option<f64>| {
            let entry = |usage: &Usage| Some(format!("{} {:.0}", usage.name, figure(usage)?));
            row.usage.iter().filter_map(entry).collect::<Vec<_>>().join(", ")
        };
        println!("    µs/order  {}", list(&|usage| Some(row.per_order(usage.cpu))));
        println!("    peak MiB  {}", list(&|usage| usage.memory_mib));
    }

    pub fn finding(&self, measure: &str, text: String) {
        self.findings.borrow_mut().push((measure.into(), text));
    }

    pub fn print_findings(&self) {
        println!();
        for (measure, text) in self.findings.borrow().iter() {
            println!("{measure:<15}{text}");
        }
    }
}
