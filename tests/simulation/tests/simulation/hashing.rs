use crate::spelling::{Meaning, draw_meaning, spell};
use domain::{Payload, PayloadHash, Submission};
use simulation::Dice;
use std::collections::{BTreeSet, HashMap};

fn payload_of(meaning: &Meaning, dice: &mut Dice) -> Payload {
    let json = spell(meaning, dice);
    Submission::parse(json.as_bytes()).unwrap_or_else(|error| panic!("{json}: {error}")).payload
}

fn hash_of(meaning: &Meaning, dice: &mut Dice) -> PayloadHash {
    PayloadHash::of(&payload_of(meaning, dice).canonical())
}

#[test]
fn spellings_of_one_meaning_hash_alike() {
    let dice = &mut Dice::new(1);
    for _ in 0..1_000 {
        let meaning = draw_meaning(dice);
        let hashes = BTreeSet::from_iter((0..4).map(|_| hash_of(&meaning, dice)));
        assert_eq!(hashes.len(), 1, "{meaning:?}");
    }
}

#[test]
fn different_meanings_never_hash_alike() {
    let (dice, mut seen) = (&mut Dice::new(2), HashMap::new());
    for _ in 0..1_500 {
        let (meaning, other) = (draw_meaning(dice), draw_meaning(dice));
        // Its near misses differ in one field, which the hash must not overlook.
        let shared = other
            .into_iter()
            .filter(|(name, _)| meaning.contains_key(name) && !["kind", "order_type"].contains(name));
        let near_misses = shared.map(|field| meaning.clone().into_iter().chain([field]).collect::<Meaning>());
        for meaning in near_misses.chain([meaning.clone()]) {
            let first = seen.entry(hash_of(&meaning, dice)).or_insert_with(|| meaning.clone());
            assert_eq!(*first, meaning);
        }
    }
}

#[test]
fn a_conflict_names_exactly_the_fields_that_differ() {
    let dice = &mut Dice::new(3);
    for _ in 0..1_000 {
        let (one, other) = (draw_meaning(dice), draw_meaning(dice));
        let mut names = BTreeSet::from_iter(one.keys().chain(other.keys()).copied());
        names.retain(|name| one.get(name) != other.get(name));
        assert_eq!(payload_of(&one, dice).differences(&payload_of(&other, dice)), Vec::from_iter(names));
    }
}
