//! Each form of signature, on models small enough to work out by hand.

use treeforge_macros::model;

#[test]
fn an_array_holds_every_feature() {
    const FEATURES: usize = 3;
    #[model("tests/models/price.json")]
    fn borrowed(x: &[f32; 3]) -> f64;
    #[model("tests/models/price.json")]
    fn owned(x: [f32; FEATURES]) -> f32;

    assert_eq!(borrowed(&[80.5, 1.0, 0.0]), 100.25);
    assert_eq!(borrowed(&[81.0, 1.0, 0.0]), 300.1);
    assert_eq!(owned([81.0, 1.0, 0.0]), 300.1_f32);
}

#[test]
fn wider_inputs_are_rounded_as_the_model_asks() {
    #[model("tests/models/price.json")]
    fn array(x: &[f64; 3]) -> f64;
    #[model("tests/models/price.json")]
    fn named(area_m2: f64, r#type: &str) -> f64;

    let rounds_down = 80.5_f64.next_up();
    assert_eq!(array(&[rounds_down, 0.0, 0.0]), 100.25);
    assert_eq!(named(rounds_down, "flat"), 100.25);
}

#[test]
fn parameters_go_by_name_in_any_order() {
    #[model("tests/models/price.json")]
    fn price(rooms: u8, r#type: Option<&str>, area_m2: Option<u32>) -> f64;

    assert_eq!(price(3, Some("flat"), Some(81)), 200.5);
    assert_eq!(price(3, Some("größe \"XL\""), Some(81)), 200.5);
    assert_eq!(price(3, Some("house"), Some(81)), 300.1);
    assert_eq!(price(3, Some("house"), None), 100.25);
    assert_eq!(price(3, None, Some(81)), 300.1);
    assert_eq!(price(3, Some("castle"), Some(81)), 300.1);
}

#[test]
fn the_return_type_picks_name_index_or_probabilities() {
    #[model("tests/models/species.json")]
    fn name(flipper_length_mm: f32, island: &str) -> &'static str;
    #[model("tests/models/species.json")]
    fn index(flipper_length_mm: f32, island: &str) -> u8;
    #[model("tests/models/species.json")]
    fn probabilities(flipper_length_mm: f32, island: &str) -> [f32; 3];

    assert_eq!(name(190.0, "Dream"), "Chinstrap");
    assert_eq!(index(220.0, "Dream"), 2);
    assert_eq!(probabilities(190.0, "Dream"), [0.25, 0.75, 0.0]);
}

#[test]
fn numbers_that_name_categories_and_classes_are_not_codes() {
    #[model("tests/models/quality.json")]
    fn label(grade: u8) -> i32;
    #[model("tests/models/quality.json")]
    fn index(grade: f32) -> usize;

    assert_eq!([label(20), label(1), label(10)], [3, 500, 500]);
    assert_eq!([index(20.0), index(1.0)], [0, 1]);
}

#[test]
fn a_binary_classifier_gives_a_bool_a_probability_or_a_raw_score() {
    #[model("tests/models/late.json")]
    fn is_late(unix_time: u64, urgent: bool) -> bool;
    #[model("tests/models/late.json")]
    fn chance(unix_time: f64, urgent: bool) -> f64;
    #[model("tests/models/late.json", raw, contributions = false)]
    fn score(unix_time: i64, urgent: bool) -> f64;

    assert!(!is_late(1_700_000_000, false));
    assert!(is_late(1_700_000_001, false));
    assert_eq!(chance(0.0, true), 0.5);
    assert!((chance(2e9, false) - 1.0 / (1.0 + (-2.0_f64).exp())).abs() < 1e-15);
    assert_eq!(score(1_700_000_001, true), 3.0);
}

#[test]
fn contributions_to_one_score_are_one_array() {
    #[model("tests/models/late.json", contributions)]
    const fn why(unix_time: u64, urgent: bool) -> [f64; 2];

    // Each stump is on a feature of its own, which so gets the leaf less the mean of the two.
    let [time, urgency] = const { why(1_700_000_001, false) };
    assert!((time - 1.5).abs() < 1e-14 && (urgency + 0.5).abs() < 1e-14, "{time} {urgency}");
}

#[test]
fn several_targets_give_an_array() {
    #[model("tests/models/position.json")]
    fn position(step: f32) -> [f32; 2];
    #[model("tests/models/outfit.json")]
    fn outfit(degrees: f32) -> [&'static str; 2];
    #[model("tests/models/outfit.json")]
    fn chances(degrees: f32) -> [f64; 4];

    assert_eq!(position(3.0), [3.0, 4.0]);
    assert_eq!(outfit(5.0), ["coat", "boots"]);
    assert_eq!(outfit(25.0), ["shirt", "sandals"]);
    assert_eq!(chances(25.0), [0.0, 1.0, 0.25, 0.75]);
}

#[test]
fn a_date_is_its_seconds_or_a_tuple_of_its_fields() {
    #[model("tests/models/fare.json")]
    fn by_seconds(pickup: i64, booked: u32) -> f64;
    #[model("tests/models/fare.json")]
    const fn by_day(pickup: Option<(i32, u8, u8)>, booked: (u8, u8, u8)) -> f64;
    #[model("tests/models/fare.json", input = "i32")]
    fn by_time(pickup: (u16, u8, u8, u8, u8, u8), booked: i32) -> f64;

    // Thursday 2021-03-04 at 17:00, and the second before.
    assert_eq!([by_seconds(1_614_877_200, 0), by_seconds(1_614_877_199, 43_200)], [20.0, 11.0]);
    assert_eq!(const { by_day(Some((2021, 3, 6)), (12, 0, 0)) }, 31.0);
    assert_eq!(by_day(None, (11, 59, 59)), 10.0);
    assert_eq!(by_time((2021, 3, 4, 17, 0, 0), 0), 20.0);
}

#[test]
fn a_const_fn_predicts_while_compiling() {
    #[model("tests/models/species.json")]
    const fn species(flipper_length_mm: Option<f32>, island: &str) -> &'static str;
    #[model("tests/models/species.json")]
    const fn probabilities(x: &[f32; 3]) -> [f32; 3];
    #[model("tests/models/price.json")]
    const fn price(x: &[f64; 3]) -> f64;

    assert_eq!(const { species(None, "Dream") }, "Chinstrap");
    assert_eq!(const { probabilities(&[0.0, 220.0, 0.0]) }, [0.0, 0.125, 0.875]);
    assert_eq!(const { price(&[90.0, 0.0, 0.0]) }, 200.5);
}

#[test]
fn options_reach_the_generator() {
    #[model("tests/models/late.json", input = "f32", layout = "branchless")]
    fn narrow(unix_time: f32, urgent: f32) -> bool;
    #[model("tests/models/price.json", input = "f64", runtime_avx2)]
    mod price {}
    #[model("tests/models/price.json", input = "f64", runtime_avx512)]
    mod widest {}

    let mut prices = [0.0; 600];
    widest::predict_batch(&[[81.0, 1.0, 0.0]; 600], &mut prices);
    assert_eq!(prices, [300.1; 600]);
    assert!(narrow(1.8e9, 0.0));
    assert_eq!(price::predict(&[81.0_f64, 1.0, 0.0]), 300.1);
}

#[test]
fn integers_pass_in_and_out_as_they_are() {
    #[model("tests/models/position.json", layout = "compact")]
    fn position(x: &[i16; 1]) -> [f64; 2];
    #[model(
        "tests/models/price.json",
        input = "i16",
        scale = "area_m2=10",
        missing,
        output = "i32",
        output_scale = 100
    )]
    const fn cents(area_m2: Option<i16>, r#type: Option<&str>) -> i32;

    assert_eq!([position(&[2]), position(&[3])], [[1.0, 2.0], [3.0, 4.0]]);
    assert_eq!(cents(Some(805), Some("flat")), 10_025);
    assert_eq!(cents(Some(806), Some("flat")), 20_050);
    assert_eq!(cents(Some(806), None), 30_010);
    assert_eq!(cents(None, Some("house")), 10_025);
}

#[test]
fn a_module_keeps_its_own_items() {
    #[model("tests/models/price.json")]
    mod price {
        pub(super) fn of_studio() -> Output {
            predict(&[20.0, 0.0, 1.0])
        }
    }

    let mut prices = [0.0; 2];
    price::predict_batch(&[[81.0, 0.0, 0.0], [81.0, 1.0, 0.0]], &mut prices);
    assert_eq!(prices, [200.5, 300.1]);
    assert_eq!(price::of_studio(), 100.25);
    assert_eq!(price::FEATURE_NAMES, ["Area (m2)", "type", "rooms"]);
}

#[test]
fn it_works_in_an_impl_and_in_another_macro() {
    struct Pricer;
    impl Pricer {
        #[model("tests/models/price.json")]
        fn price(generated: &[f32; 3]) -> f64;
    }
    macro_rules! declare {
        ($path:expr, $input:ty, $output:ty) => {
            #[model($path)]
            fn declared(x: $input) -> $output;
        };
    }
    declare!("tests/models/price.json", &[f32; 3], f64);

    assert_eq!(Pricer::price(&[81.0, 0.0, 0.0]), 200.5);
    assert_eq!(declared(&[81.0, 1.0, 0.0]), 300.1);
}

#[test]
fn a_budgeted_model_brings_its_number_types() {
    #[model("tests/models/budgeted.json")]
    mod as_trained {}
    #[model("tests/models/budgeted.json", input = "f32")]
    mod as_given {}

    assert_eq!(as_trained::predict(&[2_i16]) as usize, 1);
    assert_eq!(as_given::predict(&[1_f32]) as usize, 0);
}
