import java.io.*;
import java.lang.management.*;
import java.net.*;
import java.util.*;
import javax.management.*;
import javax.management.remote.*;

/** Starts a broker with the options of Kafka's scripts, on the loopback address, and reads all that a console would. */
public class Client {
    public static void main(String[] args) throws Exception {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        String jmx = "-Dcom.sun.management.jmxremote";
        Process broker = new ProcessBuilder("java", jmx, jmx + ".authenticate=false", jmx + ".ssl=false",
                jmx + ".port=" + port, jmx + ".rmi.port=" + port, jmx + ".host=127.0.0.1",
                "-Djava.rmi.server.hostname=127.0.0.1", "-Xmx64m", "-cp", ".", "Broker")
            .redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try {
            if (new BufferedReader(new InputStreamReader(broker.getInputStream())).readLine() == null) {
                throw new IllegalStateException("the broker has not started");
            }
            JMXServiceURL url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + port + "/jmxrmi");
            try (JMXConnector connector = JMXConnectorFactory.connect(url)) {
                inspect(connector.getMBeanServerConnection());
            }
        } finally {
            broker.getOutputStream().close();
        }
        System.out.println("exit " + broker.waitFor());
    }

    static void inspect(MBeanServerConnection server) throws Exception {
        ObjectName topic = new ObjectName("broker:type=Topic");
        server.invoke(topic, "append", new Object[] {3}, new String[] {"int"});
        System.out.println("size " + server.getAttribute(topic, "Size"));

        MemoryMXBean memory = ManagementFactory.getPlatformMXBean(server, MemoryMXBean.class);
        memory.gc();
        System.out.println("heap in use " + (memory.getHeapMemoryUsage().getUsed() > 0));
        System.out.println("collected " + ManagementFactory.getPlatformMXBeans(server, GarbageCollectorMXBean.class)
            .stream().anyMatch(collector -> collector.getCollectionCount() > 0));
        System.out.println("main is reading " + Arrays
            .stream(ManagementFactory.getPlatformMXBean(server, ThreadMXBean.class).dumpAllThreads(true, true))
            .anyMatch(thread -> Arrays.toString(thread.getStackTrace()).contains("Broker.main")));
        System.out.println("options known "
            + ManagementFactory.getPlatformMXBean(server, RuntimeMXBean.class).getInputArguments().contains("-Xmx64m"));

        // An exporter reads every attribute of every bean.
        Set<String> types = new TreeSet<>();
        for (ObjectName bean : server.queryNames(null, null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
                try {
                    server.getAttribute(bean, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                }
            }
            if (bean.getDomain().startsWith("java.")) types.add(bean.getKeyProperty("type"));
        }
        System.out.println(types);
    }
}
