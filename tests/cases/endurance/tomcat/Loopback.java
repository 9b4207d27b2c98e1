import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.startup.Tomcat;

/** A quiet Tomcat on a free port of the loopback interface. */
class Loopback {
    interface Trial {
        void run(Tomcat started) throws Exception;
    }

    /** Ends the process, with the status 1 if the trial throws. */
    static void exitAfter(Trial trial) {
        try {
            Logger.getLogger("").setLevel(Level.OFF);
            Tomcat tomcat = new Tomcat();
            tomcat.setBaseDir("base");
            tomcat.setPort(0);
            tomcat.getConnector().setProperty("address", "127.0.0.1");
            tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
            tomcat.setAddDefaultWebXmlToWebapp(false);
            tomcat.getHost();
            tomcat.start();
            trial.run(tomcat);
        } catch (Throwable e) {
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }
}
