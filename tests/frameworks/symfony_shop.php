<?php
// The shop of README.md, with Symfony Messenger and its serializer "json" or "php", the default.
// With "php-shared" an order holds one object twice, which PHP writes as a numbered reference.
// The transport is named "async", which is not the name of its queue.

namespace Shop;

require 'Symfony/Component/DependencyInjection/autoload.php';
require 'Symfony/Component/ErrorHandler/autoload.php';
require 'Symfony/Component/EventDispatcher/autoload.php';
require 'Symfony/Component/Messenger/autoload.php';
require 'Symfony/Component/Messenger/Bridge/Amqp/autoload.php';
require 'Symfony/Component/PropertyAccess/autoload.php';
require 'Symfony/Component/Serializer/autoload.php';

use Symfony\Component\DependencyInjection\ServiceLocator;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger\Bridge\Amqp\Transport\{AmqpTransport, Connection};
use Symfony\Component\Messenger\{Envelope, EventListener, MessageBus, Worker};
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Retry\MultiplierRetryStrategy;
use Symfony\Component\Messenger\Transport\Serialization;
use Symfony\Component\Serializer\{Encoder, Normalizer, Serializer};

const OWNER = "O'Brien \\ \"Sons\" \0";

class Account
{
    public function __construct(public string $owner) {}
}

class Order
{
    public $from;
    public $to;

    public function __construct(public string $name)
    {
        $this->from = new Account(OWNER);
        $this->to = getenv('SHOP_VARIANT') === 'php-shared' ? $this->from : clone $this->from;
    }
}

function pay(Order $order): void
{
    static $stumbled = [];
    clearstatcache();
    if (file_exists(getenv('SHOP_BUG')) || $order->name === 'bad' || ((array) $order->to)['owner'] !== OWNER) {
        throw new \DomainException("no account for $order->name", 404);
    }
    if (!isset($stumbled[$order->name])) {
        $stumbled[$order->name] = true;
        throw new \RuntimeException('the bank is busy');
    }
    echo "PAID $order->name\n";
}

function serializer(): Serialization\SerializerInterface
{
    if (getenv('SHOP_VARIANT') !== 'json') {
        return new Serialization\PhpSerializer();
    }
    $normalizers = [
        new Serialization\Normalizer\FlattenExceptionNormalizer(),
        new Normalizer\DateTimeNormalizer(),
        new Normalizer\ArrayDenormalizer(),
        new Normalizer\ObjectNormalizer(),
    ];
    return new Serialization\Serializer(new Serializer($normalizers, [new Encoder\JsonEncoder()]));
}

function transport(string $name): AmqpTransport
{
    $name = getenv('SHOP_PREFIX') . ".$name";
    $options = ['exchange' => ['name' => $name], 'queues' => [$name => []]];
    $transport = new AmqpTransport(Connection::fromDsn(getenv('SHOP_BROKER'), $options), serializer());
    $transport->setup();
    return $transport;
}

function of_async(object $service): ServiceLocator
{
    return new ServiceLocator(['async' => fn () => $service]);
}

$work = transport('work');
$events = new EventDispatcher();
$retries = of_async(new MultiplierRetryStrategy(2, 10));
$events->addSubscriber(new EventListener\AddErrorDetailsStampListener());
$events->addSubscriber(new EventListener\SendFailedMessageForRetryListener(of_async($work), $retries));
$events->addSubscriber(new EventListener\SendFailedMessageToFailureTransportListener(of_async(transport('dead'))));
$bus = new MessageBus([new HandleMessageMiddleware(new HandlersLocator([Order::class => ['Shop\pay']]))]);

$work->send(new Envelope(new Order('good')));
$work->send(new Envelope(new Order('bad')));
echo "READY\n";
(new Worker(['async' => $work], $bus, $events))->run(['sleep' => 20000]);
