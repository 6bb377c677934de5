// The shop of ../README.md, with Watermill's poison queue on "kafka" or "rabbitmq".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
)

var (
	logger   = watermill.NewStdLogger(false, false)
	prefix   = os.Getenv("SHOP_PREFIX")
	stumbled = map[string]bool{}
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func connect(address string) (message.Publisher, message.Subscriber) {
	if os.Getenv("SHOP_VARIANT") == "rabbitmq" {
		config := amqp.NewDurableQueueConfig(address)
		return must(amqp.NewPublisher(config, logger)), must(amqp.NewSubscriber(config, logger))
	}
	brokers := []string{address}
	oldest := kafka.DefaultSaramaSubscriberConfig()
	oldest.Consumer.Offsets.Initial = sarama.OffsetOldest
	group := kafka.SubscriberConfig{Brokers: brokers, ConsumerGroup: prefix, OverwriteSaramaConfig: oldest}
	group.Unmarshaler = kafka.DefaultMarshaler{}
	return must(kafka.NewPublisher(kafka.PublisherConfig{Brokers: brokers, Marshaler: kafka.DefaultMarshaler{}}, logger)),
		must(kafka.NewSubscriber(group, logger))
}

func pay(received *message.Message) error {
	order := string(received.Payload)
	if _, err := os.Stat(os.Getenv("SHOP_BUG")); err == nil || order == "bad" {
		return fmt.Errorf("no account for %s", order)
	}
	if !stumbled[order] {
		stumbled[order] = true
		return errors.New("the bank is busy")
	}
	fmt.Println("PAID", order)
	return nil
}

func main() {
	publisher, subscriber := connect(os.Getenv("SHOP_BROKER"))
	router := must(message.NewRouter(message.RouterConfig{}, logger))
	router.AddMiddleware(
		must(middleware.PoisonQueue(publisher, prefix+".dead")),
		middleware.Retry{MaxRetries: 2}.Middleware,
	)
	router.AddConsumerHandler("pay", prefix+".work", subscriber, pay)
	go func() {
		<-router.Running()
		for _, order := range []string{"good", "bad"} {
			check(publisher.Publish(prefix+".work", message.NewMessage(watermill.NewUUID(), []byte(order))))
		}
		fmt.Println("READY")
	}()
	check(router.Run(context.Background()))
}
