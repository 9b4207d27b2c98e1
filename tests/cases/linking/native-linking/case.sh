# phin links lambdas, string concatenations, records' methods and VarHandle calls without asking the JDK.
# A program must not be able to tell, so each one runs that way and then with the JDK's own bootstrap methods.
# jdk: 17
ASM=--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
build() {
    javac $ASM -encoding UTF-8 -d out *.java
    mkdir watched
    mv out/Watched*.class watched
    rm watched/'Watched$Gone.class'
    javac -encoding UTF-8 -XDstringConcat=indy -d plain Concats.java
    javac --release 8 -d old Shapes.java
}
run() {
    for switch in "" --no-native-linking; do
        export PHIN_OPTIONS="${PHIN_OPTIONS:-} $switch"
        for main in "out Shapes" "old Shapes" "out Concats" "plain Concats" "out Records" "out Accesses" "out Watcher"; do
            echo "== $main"
            java -cp $main
        done
        java $ASM -cp out Irregular
    done
}
