# jdk: 11+
# The boot layer is the same whether it is built, recorded or restored, whatever options the recording run had.
build() {
    javac --add-exports java.base/jdk.internal.misc=ALL-UNNAMED Graph.java
    src more/extra.txt <<< extra
}

run() {
    export PHIN_CACHE=$PWD/cache
    # The archive of HotSpot 17 has enum constants of its own. phin takes no notice of this option.
    export JDK_JAVA_OPTIONS=-Xshare:off
    local adjusted=(--add-opens java.base/java.lang=ALL-UNNAMED --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
        --add-reads java.sql=java.desktop --add-opens java.base/java.io=java.sql)
    java "${adjusted[@]}" -cp .:more Graph
    java -cp . Graph
    java "${adjusted[@]}" -cp .:more Graph
    java -esa "${adjusted[@]}" -cp . Graph
    java -Xbootclasspath/a:more -cp . Graph
    java --limit-modules java.sql -cp . Graph
    java -Djava.lang.Integer.IntegerCache.high=1000 -cp . Graph
    try "unknown module" java --add-opens nowhere/a=ALL-UNNAMED --dry-run -cp . Graph
    try "no package" java --add-opens java.base=ALL-UNNAMED -cp . Graph
}
