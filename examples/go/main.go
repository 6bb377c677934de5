// A RabbitMQ consumer that tells dlo of the payments that it fails on, and of replays it makes.
package main

import (
	"log"
	"os"
	"strconv"

	amqp "github.com/rabbitmq/amqp091-go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	dlo "consumer/dlo/v1"
)

func pay(body []byte) error {
	cents, err := strconv.Atoi(string(body))
	if err == nil {
		log.Println("paid", cents)
	}
	return err
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	plaintext := grpc.WithTransportCredentials(insecure.NewCredentials())
	server := must(grpc.NewClient(os.Getenv("DLO_SERVER"), plaintext))
	client, replays := dlo.NewDeadLetterServiceClient(server), dlo.NewReplayServiceClient(server)
	channel := must(must(amqp.Dial(os.Getenv("AMQP_URL"))).Channel())
	queue := os.Getenv("QUEUE")
	if err := channel.Qos(100, 0, false); err != nil {
		log.Fatal(err)
	}
	for delivery := range must(channel.Consume(queue, "", false, false, false, false, nil)) {
		if failure := pay(delivery.Body); failure != nil {
			if err := report(client, queue, delivery, failure); err != nil {
				log.Fatal(err) // Not acknowledged, so the broker keeps the message.
			}
		} else {
			confirm(replays, delivery)
		}
		if err := delivery.Ack(false); err != nil {
			log.Fatal(err)
		}
	}
}
