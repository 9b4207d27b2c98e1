//! Compiles seeded random programs, runs them, and compares the results with those of a plain evaluator.

mod bytecode;
mod evaluate;
mod machine;
mod program;

#[test]
fn compiled_programs_agree_with_the_evaluator() {
    if !phin_opt::is_supported() {
        return;
    }
    let seeds = std::env::var("PHIN_TEST_SEEDS").map_or(300, |count| count.parse().unwrap());
    let mut memory = machine::Memory::map();
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let functions = program::generate(&mut random);
        let machine = machine::Machine::compile(&mut memory, &functions, seed);
        for _ in 0..4 {
            let arguments: Vec<_> =
                program::TYPES[..program::PARAMETERS].iter().map(|&ty| program::number(&mut random, ty)).collect();
            let mut expected_array = std::array::from_fn(|_| random.i32(..));
            let (result, array) = machine.run(&arguments, expected_array);
            let expected = evaluate::call(&functions, functions.len() - 1, &arguments, &mut expected_array);
            assert_eq!((result, array), (expected, expected_array), "seed {seed}");
        }
    }
}
