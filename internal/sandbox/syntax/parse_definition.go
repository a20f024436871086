package syntax

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

func (p *parser) definition(at Position) Statement {
	switch {
	case p.atModule():
		panic(p.fault(111, "'CREATE/ALTER' of a procedure, function, view or trigger must be the first statement in a query batch."))
	case p.accept("TRUNCATE TABLE"):
		return &Truncate{Position: at, Table: p.objectName()}
	case p.accept("CREATE TABLE"):
		create := &CreateTable{Position: at, Name: p.objectName(), Table: p.tableDef()}
		p.storage()
		return create
	case p.accept("ALTER TABLE"):
		return p.alterTable(at)
	case p.at("CREATE INDEX", "CREATE UNIQUE", "CREATE CLUSTERED", "CREATE NONCLUSTERED"):
		return p.createIndex(at)
	case p.accept("CREATE SCHEMA"):
		return p.createSchema(at)
	case p.accept("CREATE SYNONYM"):
		name := p.objectName()
		p.expect("FOR")
		return &CreateSynonym{Position: at, Name: name, Base: p.objectName()}
	case p.accept("CREATE SEQUENCE"):
		return p.createSequence(at)
	case p.accept("CREATE TYPE"):
		return p.createType(at)
	case p.accept("CREATE DATABASE"):
		create := &CreateDatabase{Position: at, Name: p.name(), Collation: p.collation()}
		p.refuse("ON", "WITH", "CONTAINMENT", "AS COPY OF", "(")
		return create
	case p.accept("ALTER DATABASE"):
		return p.alterDatabase(at)
	case p.accept("DROP INDEX"):
		return p.dropIndex(at)
	case p.at("DROP") && droppable[p.ahead(1).key]:
		p.next()
		kind := p.next().key
		if kind == "PROC" {
			kind = "PROCEDURE"
		}
		return &Drop{Position: at, Kind: kind, IfExists: p.accept("IF EXISTS"), Names: list(p, p.objectName)}
	case p.at("CREATE", "ALTER", "DROP") && p.ahead(1).Kind == tsql.Word:
		panic(p.unsupported(p.peek().key + " " + p.ahead(1).key))
	}
	return nil
}

var droppable = tsql.Words("TABLE VIEW PROCEDURE PROC FUNCTION TRIGGER SEQUENCE SYNONYM TYPE SCHEMA DATABASE")

func (p *parser) collation() string {
	if p.accept("COLLATE") {
		return p.name()
	}
	return ""
}

func (p *parser) createSchema(at Position) Statement {
	if p.pos != 2 {
		panic(p.fault(111, "'CREATE SCHEMA' must be the first statement in a query batch."))
	}
	create := &CreateSchema{Position: at, Name: p.name()}
	if p.accept("AUTHORIZATION") && !strings.EqualFold(p.name(), "dbo") {
		panic(p.unsupported("owners other than dbo"))
	}
	if p.semicolons(); p.peek().Kind != tsql.End {
		panic(p.unsupported("statements after CREATE SCHEMA in its batch"))
	}
	return create
}

func (p *parser) createSequence(at Position) Statement {
	create := &CreateSequence{Position: at, Name: p.objectName()}
	for {
		switch p.choose("AS", "START WITH", "INCREMENT BY", "MINVALUE", "MAXVALUE", "CYCLE", "CACHE",
			"NO MINVALUE", "NO MAXVALUE", "NO CYCLE", "NO CACHE") {
		case "":
			return create
		case "AS":
			create.Type = new(p.typeName())
		case "START WITH":
			create.Start = new(p.integer())
		case "INCREMENT BY":
			create.Increment = new(p.integer())
		case "MINVALUE":
			create.Min = new(p.integer())
		case "MAXVALUE":
			create.Max = new(p.integer())
		case "CYCLE":
			create.Cycle = true
		case "CACHE":
			if p.peek().Kind == tsql.Number {
				p.integer()
			}
		}
	}
}

func (p *parser) createType(at Position) Statement {
	create := &CreateType{Position: at, Name: p.objectName()}
	p.refuse("EXTERNAL NAME")
	if p.expect("FROM", "AS TABLE") == "FROM" {
		create.Base, create.NotNull = p.typeName(), p.choose("NULL", "NOT NULL") == "NOT NULL"
		return create
	}
	create.Table = new(p.tableDef())
	p.storage()
	return create
}

func (p *parser) alterDatabase(at Position) Statement {
	alter := &AlterDatabase{Position: at}
	if !p.accept("CURRENT") {
		alter.Name = p.name()
	}
	if !p.accept("SET") {
		panic(p.unsupported("ALTER DATABASE without SET"))
	}
	alter.Options = list(p, func() string {
		option := strings.ToUpper(p.take(tsql.Word))
		if p.at("=", "(") {
			panic(p.unsupported("the database option " + option))
		}
		return strings.TrimSpace(option + " " + p.choose("ON", "OFF", "SIMPLE", "FULL", "BULK_LOGGED"))
	})
	p.refuse("WITH ROLLBACK AFTER")
	alter.RollbackImmediate = p.choose("WITH ROLLBACK IMMEDIATE", "WITH NO_WAIT") == "WITH ROLLBACK IMMEDIATE"
	return alter
}

func (p *parser) createIndex(at Position) Statement {
	p.expect("CREATE")
	index := Index{Unique: p.accept("UNIQUE"), Clustered: p.choose("CLUSTERED", "NONCLUSTERED") == "CLUSTERED"}
	p.refuse("COLUMNSTORE")
	p.expect("INDEX")
	index.Name = p.name()
	p.expect("ON")
	create := &CreateIndex{Position: at, Table: p.objectName()}
	create.DropExisting = p.indexBody(&index)["DROP_EXISTING"]
	create.Index = index
	return create
}

func (p *parser) dropIndex(at Position) Statement {
	drop := &DropIndex{Position: at, IfExists: p.accept("IF EXISTS")}
	parts := p.nameParts()
	last := len(parts) - 1
	if drop.Name, drop.Table = parts[last], p.nameOf(parts[:last]); last == 0 {
		p.expect("ON")
		drop.Table = p.objectName()
	}
	if p.at(",") {
		panic(p.unsupported("several indexes in one DROP INDEX"))
	}
	return drop
}
