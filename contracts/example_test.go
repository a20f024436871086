package contracts_test

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/tablebroker/tablebroker/contracts"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// openDatabase stands for sql.Open("sqlserver", dsn).
var openDatabase = testdb.Example

func ExampleDeclare() {
	ctx := context.Background()
	db, closeAll := openDatabase()
	defer closeAll()

	err := contracts.Declare(ctx, db,
		contracts.MessageType{Name: "Order", Validation: contracts.JSON},
		contracts.Contract{Name: "Orders", SentByInitiator: []string{"Order"}},
		contracts.Queue{Name: "ShippingQueue", MaxQueueReaders: new(8),
			RetryCycles: new(3),
			RetryDelay:  new(10 * time.Minute)},
		contracts.Service{Name: "Shipping", Queue: "ShippingQueue", Contracts: []string{"Orders"}},
	)
	fmt.Println(err)

	err = contracts.Declare(ctx, db, contracts.Service{Name: "Billing", Queue: "BillingQueue"})
	fmt.Println(errors.Is(err, contracts.ErrUnknownQueue))
	// Output:
	// <nil>
	// true
}

//go:embed testdata/migrations
var files embed.FS

func ExampleMigrations() {
	ctx := context.Background()
	db, closeAll := openDatabase()
	defer closeAll()

	if err := contracts.Install(ctx, db); err != nil {
		log.Fatal(err)
	}
	migrations := contracts.Migrations{Files: files, Dir: "testdata/migrations"}
	fmt.Println(migrations.Up(ctx, db))
	fmt.Println(migrations.Down(ctx, db, 1))
	// Output:
	// [testdata/migrations/0001_shipping.up.sql] <nil>
	// [testdata/migrations/0001_shipping.down.sql] <nil>
}
