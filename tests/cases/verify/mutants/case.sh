# A truncated or mutated class is accepted or refused as by HotSpot, with the same error, by both verifiers.
build() { javac Mutate.java && javac --release 8 -g -d seed Seed.java; }
run() { java -cp . Mutate "${MUTANTS:-6000}"; }
