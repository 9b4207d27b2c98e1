# The options that operators set: sizing the heap, ending on a full one, and logs.
# jdk: 11+
build() {
    src Service.java <<'JAVA'
public class Service {
    public static void main(String[] args) {
        switch (args[0]) {
            case "size":
                // Collectors round, and some leave out a survivor space.
                System.out.println(Math.round(Runtime.getRuntime().maxMemory() / 1e8) + " hundred MB, "
                    + Runtime.getRuntime().availableProcessors() + " processors");
                break;
            case "fill":
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                try {
                    for (Object[] kept = null; ; ) kept = new Object[] {kept, new byte[1 << 16]};
                } catch (OutOfMemoryError e) {
                    System.out.println("caught");
                }
                break;
            default:
                System.gc();
        }
    }
}
JAVA
    javac Service.java
}

run() {
    try share java -XX:MaxRAM=1g -XX:MaxRAMPercentage=75 -XX:ActiveProcessorCount=7 -cp . Service size
    try survives java -Xmx32m -cp . Service fill
    try exits java -Xmx32m -XX:+ExitOnOutOfMemoryError -cp . Service fill
    java -Xlog:class+load:file=classes.log -Xlog:gc:file=gc.log:uptime,tags -cp . Service collect
    grep -cE '^\[[0-9.,]+s\]\[info *\]\[class,load *\] Service source: file:' classes.log
    grep -cE '^\[[0-9.,]+s\]\[gc *\] GC\([0-9]+\) Pause Full \(System.gc\(\)\) [0-9]+M->[0-9]+M\([0-9]+M\) [0-9.,]+ms$' gc.log
}
