# Seeded random programs give the same checksums in every tier. PROGRAMS and FIRST_SEED, when built, choose others.
build() {
    java Generate.java "${FIRST_SEED:-1}" "${PROGRAMS:-60}"
    javac -nowarn -d out Support.java generated/*.java
}
run() { java -cp out Support; }
