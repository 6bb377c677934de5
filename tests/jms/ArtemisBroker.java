// Artemis on loopback, which dead-letters each address into a queue "DLQ." + address.
// Arguments: data folder, port, an unused TLS port, password.

import java.io.File;
import java.util.Set;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.DivertConfiguration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.config.impl.SecurityConfiguration;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;
import org.apache.activemq.artemis.spi.core.security.jaas.InVMLoginModule;

public class ArtemisBroker {
    static Role role(String name, boolean manages) {
        return new Role(name, true, true, true, true, true, true, manages, true, true, true, true, true);
    }

    public static void main(String[] arguments) throws Exception {
        var deadLetters = SimpleString.of("DLA");
        var settings = new AddressSettings()
                .setDeadLetterAddress(deadLetters)
                .setAutoCreateDeadLetterResources(true)
                .setExpiryAddress(SimpleString.of("ExpiryQueue"))
                .setAutoCreateExpiryResources(true)
                .setAutoDeleteQueues(false)
                .setAutoDeleteAddresses(false);

        var config = new ConfigurationImpl();
        config.setBrokerInstance(new File(arguments[0]));
        config.setJournalType(JournalType.NIO).setJournalFileSize(4 << 20);
        config.setJMXManagementEnabled(false).setMessageExpiryScanPeriod(200).setMaxDiskUsage(-1);
        config.addAcceptorConfiguration("openwire", "tcp://127.0.0.1:" + arguments[1]);
        config.addAddressSetting("#", settings);
        // "guest" may not use the management address, nor send to "closed".
        config.putSecurityRoles("#", Set.of(role("admins", true), role("guests", false)));
        config.putSecurityRoles("closed.#", Set.of(role("admins", true)));

        config.addDivertConfiguration(new DivertConfiguration()
                .setName("to-audit").setAddress("diverted").setForwardingAddress("audit"));

        var users = new SecurityConfiguration();
        users.addUser("dlo", arguments[3]);
        users.addRole("dlo", "admins");
        users.addUser("guest", arguments[3]);
        users.addRole("guest", "guests");

        new EmbeddedActiveMQ()
                .setConfiguration(config)
                .setSecurityManager(new ActiveMQJAASSecurityManager(InVMLoginModule.class.getName(), users))
                .start();
        System.out.println("The broker is ready");
        Thread.currentThread().join();
    }
}
