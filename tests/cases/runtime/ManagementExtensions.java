// The corners of java.lang.management and com.sun.management: every attribute of every bean can be read, and flags,
// commands, notifications, thresholds and per-thread figures follow what the VM does.
// flags: -Xmx128m -XX:+UseSerialGC
import com.sun.management.*;
import com.sun.management.ThreadMXBean;
import java.lang.management.*;
import java.lang.management.GarbageCollectorMXBean;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

public class ManagementExtensions {
    static Object ballast;

    static void row(Object... cells) { System.out.println(Arrays.deepToString(cells)); }

    static Object failure(Callable<?> action) {
        try {
            return action.call();
        } catch (Exception e) {
            return e;
        }
    }

    static void everyAttribute(MBeanServer server) throws Exception {
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!attribute.getName().matches(".*Threshold.*|BootClassPath")) row(name, attribute.getName(), e);
                }
            }
        }
    }

    static void flagsAndCommands(MBeanServer server) throws Exception {
        HotSpotDiagnosticMXBean flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        VMOption heap = flags.getVMOption("MaxHeapSize");
        row(heap.getValue(), heap.getOrigin(), flags.getVMOption("ObjectAlignmentInBytes"), flags.getVMOption("UseCompressedOops").getValue());
        row(failure(() -> flags.getVMOption("NoSuchFlag")), flags.getDiagnosticOptions().stream().allMatch(VMOption::isWriteable));
        row(failure(() -> { flags.setVMOption("MaxHeapSize", "1"); return null; }));
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        Object dump = server.invoke(commands, "threadPrint", new Object[] {new String[] {"-l"}}, new String[] {String[].class.getName()});
        row("dump", dump.toString().contains("ManagementExtensions.flagsAndCommands"), dump.toString().contains("Locked ownable"));
        row("collect", server.invoke(commands, "gcRun", null, null));
    }

    static void notifications() throws Exception {
        BlockingQueue<Notification> heard = new LinkedBlockingQueue<>();
        NotificationListener listener = (notification, unused) -> heard.add(notification);
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            row(collector.getName(), new TreeSet<>(Arrays.asList(collector.getMemoryPoolNames())));
            if (!collector.getName().equals("MarkSweepCompact")) continue;
            ((NotificationEmitter) collector).addNotificationListener(listener, null, null);
            System.gc();
            GarbageCollectionNotificationInfo info;
            do info = GarbageCollectionNotificationInfo.from((CompositeData) heard.take().getUserData());
            while (!info.getGcCause().equals("System.gc()"));
            GcInfo last = ((com.sun.management.GarbageCollectorMXBean) collector).getLastGcInfo();
            row(info.getGcName(), info.getGcAction(), info.getGcInfo().getId() <= last.getId(), last.getDuration() >= 0,
                    last.get("GcThreadCount"), last.getMemoryUsageAfterGc().get("Tenured Gen").getUsed() > 0);
            ((NotificationEmitter) collector).removeNotificationListener(listener);
        }
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener(listener, null, null);
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().equals("Tenured Gen")).findAny().get();
        old.setUsageThreshold(20 << 20);
        old.setCollectionUsageThreshold(20 << 20);
        ballast = new byte[30 << 20];
        System.gc();
        Set<String> types = new TreeSet<>();
        while (types.size() < 2) {
            String type = heard.take().getType();
            if (type.contains("threshold")) types.add(type);
        }
        row(types, old.getUsageThresholdCount(), old.isCollectionUsageThresholdExceeded());
        ballast = null;
        System.gc();
        boolean peaked = old.getPeakUsage().getUsed() >= 30 << 20;
        old.resetPeakUsage();
        row("peak", peaked, old.getPeakUsage().getUsed() < 30 << 20, old.getCollectionUsage().getUsed() < 20 << 20);
    }

    static void threads() throws Exception {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long self = Thread.currentThread().getId(), before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 1000; i++) ballast = new byte[1008];
        long grown = threads.getThreadAllocatedBytes(self) - before;
        row("allocated", grown >= 1_024_000 && grown < 1_100_000, threads.getThreadAllocatedBytes(1 << 30), threads.getThreadCpuTime(1 << 30),
                threads.getThreadInfo(1 << 30), threads.getThreadUserTime(self) >= 0, threads.getThreadInfo(self).getBlockedTime());

        threads.setThreadContentionMonitoringEnabled(true);
        Object gate = new Object();
        CountDownLatch done = new CountDownLatch(1);
        Thread waiter = new Thread(() -> failure(() -> {
            synchronized (gate) { gate.wait(); }
            done.await();
            return null;
        }), "waiter");
        long started = threads.getTotalStartedThreadCount();
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        synchronized (gate) {
            for (int step = 0; step < 2; step++) {
                ThreadInfo info = threads.getThreadInfo(new long[] {waiter.getId()}, true, false, 1)[0];
                row(info.getThreadState(), info.getLockOwnerName(), info.getLockInfo().getIdentityHashCode() == gate.hashCode(),
                        info.getLockedMonitors().length, info.getStackTrace().length, info.getWaitedCount(), info.isInNative());
                gate.notify();
            }
            MonitorInfo held = threads.getThreadInfo(new long[] {self}, true, false)[0].getLockedMonitors()[0];
            row("holds", held.getLockedStackFrame().getMethodName());
            Thread.sleep(20);
        }
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        ThreadInfo info = threads.getThreadInfo(waiter.getId());
        row("took", info.getBlockedTime() + info.getWaitedTime() >= 20, threads.getThreadAllocatedBytes(waiter.getId()) >= 0,
                threads.getTotalStartedThreadCount() - started, threads.getAllThreadIds().length == threads.getThreadCount());
        done.countDown();
    }

    public static void main(String[] args) throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        everyAttribute(server);
        flagsAndCommands(server);
        notifications();
        threads();
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        row("verbose", classes.isVerbose(), memory.isVerbose());
    }
}
