//! Prices a flat, with a model that the build script trains from a CSV file.

mod houses {
    include!(concat!(env!("OUT_DIR"), "/houses.rs"));
}

use houses::{District, Features, Garden};

fn main() {
    let flat = Features {
        area_m2: 80.0,
        rooms: 3.0,
        age_years: Some(10.0),
        distance_km: 2.0,
        district: District::Centre,
        garden: Garden::No,
    };
    println!("this flat costs {:.0}", flat.predict());
}
