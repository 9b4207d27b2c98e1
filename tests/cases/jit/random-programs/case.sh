# Seeded random programs give the same checksums in every tier. scripts/differences runs many more.
build() {
    javac -d driver Run.java Generate.java Expressions.java
    java -cp driver Generate 1 40
}

run() {
    java -Xbatch -cp driver Run 1 40
    PHIN_OPTIONS="${PHIN_OPTIONS:-} --optimise=never" java -cp driver Run 1 10
}
