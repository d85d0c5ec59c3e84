CREATE TABLE sales.orders (id INT, tenant_id INT, customer_id INT, amount DECIMAL(9, 2));
CREATE TABLE sales.customers (id INT, name STRING, country STRING);
CREATE TABLE sales.regions (country STRING, region STRING);
CREATE FUNCTION sales.shout(text STRING) RETURNS STRING;
USE sales;
