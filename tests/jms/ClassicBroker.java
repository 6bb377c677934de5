// ActiveMQ 5 or 6 on loopback, with KahaDB, logins and a policy for each prefix of a queue's name.
// Arguments: data folder, port, TLS port, password.

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.policy.DeadLetterStrategy;
import org.apache.activemq.broker.region.policy.IndividualDeadLetterStrategy;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.broker.region.policy.SharedDeadLetterStrategy;
import org.apache.activemq.security.AuthenticationUser;
import org.apache.activemq.security.AuthorizationEntry;
import org.apache.activemq.security.AuthorizationPlugin;
import org.apache.activemq.security.DefaultAuthorizationMap;
import org.apache.activemq.security.SimpleAuthenticationPlugin;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

public class ClassicBroker {
    static IndividualDeadLetterStrategy individual() {
        var strategy = new IndividualDeadLetterStrategy();
        strategy.setQueuePrefix("DLQ.");
        strategy.setTopicPrefix("DLQ.");
        strategy.setProcessNonPersistent(true);
        return strategy;
    }

    static PolicyEntry policy(String queues, DeadLetterStrategy strategy) {
        var policy = new PolicyEntry();
        policy.setQueue(queues);
        policy.setDeadLetterStrategy(strategy);
        policy.setExpireMessagesPeriod(200);
        policy.setMaxBrowsePageSize(100_000);
        return policy;
    }

    static PolicyMap policies() {
        var choosy = individual();
        choosy.setProcessExpired(false);
        choosy.setProcessNonPersistent(false);
        var unaudited = individual();
        unaudited.setEnableAudit(false);
        var small = policy("small.>", individual());
        small.setMemoryLimit(16 << 10);
        small.setCursorMemoryHighWaterMark(1000);
        small.setSendFailIfNoSpace(true);
        var slow = policy("slow.>", individual());
        slow.setMemoryLimit(16 << 10);
        slow.setCursorMemoryHighWaterMark(1000);
        var paged = policy("paged.>", individual());
        paged.setMaxBrowsePageSize(400); // The default.
        var rest = policy(">", individual());
        rest.setExpireMessagesPeriod(0);

        var bySubscriber = individual();
        bySubscriber.setDestinationPerDurableSubscriber(true);
        var named = new PolicyEntry();
        named.setTopic("named.>");
        named.setDeadLetterStrategy(bySubscriber);

        var policies = new PolicyMap();
        policies.setDefaultEntry(rest);
        policies.setPolicyEntries(List.of(
                policy("expiring.>", individual()),
                policy("choosy.>", choosy),
                policy("shared.>", new SharedDeadLetterStrategy()),
                policy("Consumer.>", unaudited),
                named,
                paged,
                small,
                slow));
        return policies;
    }

    static AuthorizationEntry rights(boolean topic, String names, String groups) throws Exception {
        var entry = new AuthorizationEntry();
        if (topic) entry.setTopic(names);
        else entry.setQueue(names);
        entry.setRead(groups);
        entry.setWrite(groups);
        entry.setAdmin(groups);
        return entry;
    }

    // "guest" may use only the queues under "open", and may not read advisories.
    // "watcher" may read advisories, and only write to topics.
    static BrokerPlugin[] security(String password) throws Exception {
        var logins = new SimpleAuthenticationPlugin(List.of(
                new AuthenticationUser("dlo", password, "admins"),
                new AuthenticationUser("guest", password, "guests"),
                new AuthenticationUser("watcher", password, "watchers")));
        var advisories = rights(true, "ActiveMQ.Advisory.>", "admins,guests,watchers");
        advisories.setRead("admins,watchers");
        var topics = rights(true, ">", "admins");
        topics.setWrite("admins,watchers");
        var rights = new DefaultAuthorizationMap(new ArrayList<>(List.of(
                rights(false, ">", "admins"),
                topics,
                rights(false, "open.>", "guests"),
                advisories)));
        return new BrokerPlugin[] {logins, new AuthorizationPlugin(rights)};
    }

    public static void main(String[] arguments) throws Exception {
        var store = new KahaDBPersistenceAdapter();
        store.setDirectory(new File(arguments[0], "kahadb"));
        store.setJournalMaxFileLength(8 << 20);

        var broker = new BrokerService();
        broker.setDataDirectory(arguments[0]);
        broker.setPersistenceAdapter(store);
        broker.setUseJmx(false);
        broker.setDestinationPolicy(policies());
        broker.setPlugins(security(arguments[3]));
        broker.addConnector("tcp://127.0.0.1:" + arguments[1] + "?wireFormat.maxFrameSize=2097152");
        broker.addConnector("ssl://127.0.0.1:" + arguments[2] + "?needClientAuth=true");
        broker.start();
        System.out.println("The broker is ready");
        broker.waitUntilStopped();
    }
}
