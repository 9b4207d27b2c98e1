# A mutated class is accepted or refused as by HotSpot, with the same error, by both verifiers, and gives the same results.
# scripts/differences runs many more.
# jdk: 17+
asm=${JARS:-/usr/share/java}/asm.jar

build() {
    javac -cp "$asm" -d driver Mutate.java Mutant.java
    javac --release 17 -g -parameters -d classes seeds/Modern.java
    javac --release 8 -Xlint:-options -g -d classes seeds/{Seed,Calculation}.java
    java -cp "${JARS:-/usr/share/java}/ecj.jar" org.eclipse.jdt.internal.compiler.batch.Main \
        -source 1.4 -target 1.4 -nowarn -d classes seeds/Old.java
}

run() { java -Xmx256m -cp "driver:$asm" Mutate 0 6000; }
