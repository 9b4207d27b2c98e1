import com.sun.tools.attach.VirtualMachine;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;

public class Main {
    public static void agentmain(String options, Instrumentation agent) {
        if ("fail".equals(options)) throw new IllegalStateException();
        System.out.println("agentmain " + options + " on " + Thread.currentThread().getName() + " " + agent.isRetransformClassesSupported());
    }

    static void load(VirtualMachine vm, String jar, String options) {
        try {
            vm.loadAgent(jar, options);
        } catch (Exception e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            load(VirtualMachine.attach(args[0]), "agent.jar", "from a child");
            return;
        }
        String self = Long.toString(ProcessHandle.current().pid());
        String java = Path.of("/proc/self/exe").toRealPath().toString();
        System.out.println("child: exit " + new ProcessBuilder(java, "-cp", "app", "Main", self).inheritIO().start().waitFor());
        VirtualMachine vm = VirtualMachine.attach(self);
        System.out.println(vm.getSystemProperties().get("colour"));
        load(vm, "agent.jar", "a=b");
        load(vm, "agent.jar", null);
        load(vm, "agent.jar", "fail");
        load(vm, "absent.jar", null);
        vm.detach();
    }
}
