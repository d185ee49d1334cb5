mod hashing;
mod parsers;
mod seeds;
mod spelling;
