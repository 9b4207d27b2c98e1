import java.lang.management.ManagementFactory;
import javax.management.ObjectName;

/** Registers a bean, says so, and runs until its input ends. */
public class Broker {
    public interface TopicMBean {
        int getSize();

        int append(int count);
    }

    static class Topic implements TopicMBean {
        private int size;

        public synchronized int getSize() { return size; }

        public synchronized int append(int count) { return size += count; }
    }

    public static void main(String[] args) throws Exception {
        ManagementFactory.getPlatformMBeanServer().registerMBean(new Topic(), new ObjectName("broker:type=Topic"));
        System.out.println("ready");
        System.in.read();
    }
}
