# A method of the greatest length, a deep hierarchy, many jars and many classes.
ASM=${JARS:-/usr/share/java}/asm.jar
SIZES=(method-65535 depth-1000 jars-200 classes-2000)
build() {
    javac -cp "$ASM" -d out Generate.java Use.java
    for size in "${SIZES[@]}"; do java -cp "$ASM:out" Generate "${size%-*}" "${size#*-}" "$size"; done
}
use() { java -cp "out:$1/*" Use "${1%-*}" "${1#*-}"; }
run() { for size in "${SIZES[@]}"; do use "$size" || return; done; }
