//! Tables that are reached through relations, base classes and other files.

use super::*;

/// Each reads and writes `orders`, and with it `lines`.
const RELATIONS: [&[(&str, &str)]; 4] = [
    &[(
        "Order.java",
        r#"@Entity @Table(name = "orders")
        class OrderCredential { @OneToMany(cascade = CascadeType.ALL) List<Line> lines; }
        @Entity @Table(name = "lines") class Line {}
        @Entity @Table(name = "idle") class Idle { @OneToMany List<Part> parts; }
        @Entity @Table(name = "parts") class Part {}
        interface Orders extends JpaRepository<OrderCredential, Long> {}
        class Shop { Orders repo; void touch() { repo.save(repo.findById(1)); } }"#,
    )],
    &[
        (
            "Order.kt",
            "package shop\n\n@Entity\n@Table(name = \"orders\")\nclass Order(\n\
             @OneToMany(cascade = [CascadeType.ALL])\nvar lines: List<Line> = listOf()\n)\n",
        ),
        (
            "Line.kt",
            "package shop\n\n@Entity\n@Table(name = \"lines\")\nclass Line {\nvar id = 0\n}\n",
        ),
        (
            "Shop.kt",
            "interface Orders : JpaRepository<Order, Long>\n\nclass Shop(val repo: Orders) {\n\
             fun touch() {\nrepo.save(repo.findById(1))\n}\n}\n",
        ),
    ],
    &[(
        "models.py",
        "from sqlalchemy import select
class Order(Base):
    __tablename__ = 'orders'
    lines = relationship('Line', cascade='all')
class Line(Base):
    __tablename__ = 'lines'
def touch(session):
    session.execute(select(Order))
    session.add(Order())",
    )],
    &[(
        "order.ts",
        "import { Entity } from 'typeorm';
        @Entity('orders') class Order {
            @OneToMany(() => Line, (line) => line.order, { cascade: true }) lines: Line[];
            @OneToMany(() => Note, (note) => note.order) notes: Note[];
        }
        @Entity('lines') class Line {}
        @Entity('notes') class Note {}
        class Shop {
            constructor(private orders: Repository<Order>) {}
            touch() { this.orders.save(this.orders.find()); }
        }",
    )],
];

#[test]
fn a_table_that_only_a_relation_leads_to_is_possibly_used() {
    for files in RELATIONS {
        let project = system(files, false);
        for verb in ["READS", "WRITES"] {
            assert_eq!(targets(&project, verb), ["lines", "orders"], "{files:#?}");
        }
        assert_has(&project.ok("map -f json"), &["only a relation leads to it"]);
    }
}

/// Each reads `sales`.
const READERS: [&[(&str, &str)]; 3] = [
    &[
        (
            "order.ts",
            "import { Schema } from '@nestjs/mongoose';
            @Schema({ collection: 'sales' }) export class Order {}",
        ),
        (
            "store.ts",
            "export abstract class Store {
                constructor(protected model: Model) {}
                all() { return this.model.find(); }
            }",
        ),
        (
            "orders.ts",
            "import { InjectModel } from '@nestjs/mongoose';
            import { Order } from './order';
            import { Store } from './store';
            class Orders extends Store {
                constructor(@InjectModel(Order.name) model: Model) { super(model); }
            }",
        ),
    ],
    &[(
        "Shop.cs",
        "class ShopContext : DbContext {
            public DbSet<Sale> Sales { get; set; }
            public DbSet<Note> Notes { get; set; }
        }
        class Shop {
            ShopContext _db;
            IEnumerable<Sale> All() { _db.Notes.Add(note); return _db.Sales; }
        }",
    )],
    &[
        (
            "open.go",
            "package shop\nimport \"go.mongodb.org/mongo-driver/mongo\"\n\
             var SaleCollection = db.Collection(\"sales\")\n",
        ),
        (
            "list.go",
            "package shop\nfunc List() { SaleCollection.Find(ctx, filter) }\n",
        ),
    ],
];

#[test]
fn a_table_is_read_through_a_base_class_a_bare_set_or_another_file() {
    for files in READERS {
        let read = targets(&system(files, false), "READS").join(" ");
        assert_eq!(read.to_lowercase(), "sales", "{files:#?}");
    }
}
