#include "spec/csv.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "refusal.hpp"

namespace gpu_sweep {
namespace {

const CsvRequest kByName{.names = {"age", "net income"}};
const CsvRequest kTransition{.kind = TableKind::transition};

void expect_table(const std::string& text, const CsvRequest& request, const Tensor& expected) {
  SCOPED_TRACE(text);
  try {
    const Tensor table = read_csv(text, request, "d.csv");
    EXPECT_EQ(table.shape, expected.shape);
    EXPECT_EQ(table.data, expected.data);
  } catch (const InputError& error) {
    ADD_FAILURE() << error.what();
  }
}

void expect_bad_csv(const std::string& text, const CsvRequest& request,
                    std::initializer_list<std::string> parts) {
  SCOPED_TRACE(text.substr(0, 200));
  expect_refusal([&] { read_csv(text, request, "d.csv"); }, parts);
}

TEST(Csv, NamedColumnsReadTheSameHoweverTheFileWasSaved) {
  for (const char* text : {
           "age,net income\n31,1200.5\n45,-0.25\n",
           "age,net income\r\n31,1200.5\r\n45,-0.25",
           "age,net income\r31,1200.5\r45,-0.25\r",
           "age;net income\n31;1200,5\n45;-0,25\n",
           "age;net income\n31;1.200,50\n45;\u22120,25\n",
           "age;net income\n31;1\u00A0200,5\n45;-25%\n",
           "sep=;\nage;net income\n31;1200.5\n45;-2.5E-01\n",
           "age\tnet income\n31\t1200.5\n45\t-.25\n",
           "\"age\",\"net income\"\n\"31\",\"1,200.50\"\n\"45\",\"-0.25\"\n",
           "age,net income\n31,\"1200,5\"\n45,\"-0,25\"\n",
           "Survey, 2024\nage\n\nage,net income\n\n31,1200.5\n,\n45,-0.25\n\n,\n",
           " AGE , Net_Income ,\n 31 , +1200.5 ,\n 45 , -0.25 ,\n",
           "net income,note,age\n1200.5,\"a, \"\"b\"\"\nc\",31\n-0.25,5\" disk; old,45\n",
           ",age,net income\n0,31,1200.5\n1,45,-0.25\n",
           "# age net_income\n31   1200.5\n# checked\n45  -0.25\n",
       }) {
    expect_table(text, kByName, {{2, 2}, {31, 1200.5, 45, -0.25}});
  }
}

TEST(Csv, ATransitionMatrixMayHaveAHeaderAndRowLabels) {
  for (const char* text : {
           "0.9,0.1\n0.25,0.75\n",
           "0,9;0,1\n0,25;0,75\n",
           "0.9 0.1\n0.25   0.75 \n",
           "90%,10%\n25%,75%\n",
           "Weather,\n\nsun,rain\n0.9,0.1\n0.25,0.75\n",
           "Weather\n0.9,0.1,\n0.25,0.75,\n",
           ",sun,rain\nsun,0.9,0.1\nrain,0.25,0.75\n",
           "sun,rain,remark\n0.9,0.1,checked\n0.25,0.75,\n",
           "sun,0.9,0.1\nrain,0.25,0.75\n",
           "0,1\n0.9,0.1\n0.25,0.75\n",
           ",0,1\n0,0.9,0.1\n1,0.25,0.75\n",
           "from,1,2\n1,0.9,0.1\n2,0.25,0.75\n",
           ",,\n,0.9,0.1\n,0.25,0.75\n",
       }) {
    expect_table(text, kTransition, {{2, 2}, {0.9, 0.1, 0.25, 0.75}});
  }
  expect_table("0,1\n0.5,0.5\n", kTransition, {{2, 2}, {0, 1, 0.5, 0.5}});
  expect_bad_csv(",rain,sun\nsun,0.1,0.9\nrain,0.75,0.25\n", kTransition, {"d.csv:2", "one order"});
}

TEST(Csv, StatesOutOfOrderAreNeverReadByPosition) {
  const std::string rows = "0.5,0.5,0\n0,0.5,0.5\n1,0,0\n";
  const Tensor matrix{{3, 3}, {0.5, 0.5, 0, 0, 0.5, 0.5, 1, 0, 0}};
  for (const std::string header :
       {"s2,s0,s1", "State 1,State 10,State 2", "B,A,C", "2,0,1", "1,3,2"}) {
    expect_bad_csv(header + "\n" + rows, kTransition, {"d.csv:1", "out of order"});
  }
  for (const std::string header : {"s0,s1,s2", "State 1,State 2,State 10", "A,B,C", "S,I,R"}) {
    expect_table(header + "\n" + rows, kTransition, matrix);
  }
  expect_table("s2,s0,s1\n0.5,0.5,0\n",
               {.kind = TableKind::transition, .names = {"s0", "s1", "s2"}},
               {{1, 3}, {0.5, 0, 0.5}});
  expect_table(",s1,s0\ns1,0.9,0.1\ns0,0.25,0.75\n", kTransition, {{2, 2}, {0.9, 0.1, 0.25, 0.75}});
  expect_bad_csv("s1,0.25,0.75\ns0,0.9,0.1\n", kTransition, {"d.csv:1", "'s1' is out of order"});
  expect_bad_csv(",0,1\n1,0.25,0.75\n0,0.9,0.1\n", kTransition, {"d.csv:2", "out of order"});
  expect_bad_csv("rain,sun\nsun,0.1,0.9\nrain,0.75,0.25\n", kTransition, {"d.csv:2", "one order"});
  expect_bad_csv("rain,sun,from\n0.1,0.9,sun\n0.75,0.25,rain\n", kTransition,
                 {"d.csv:2", "one order"});
}

TEST(Csv, OneColumnMayHaveDecimalCommasOrTruthValues) {
  expect_table("y\n1,5\n2\n", {.names = {"y"}}, {{2, 1}, {1.5, 2}});
  expect_table("y\nTRUE\nFalse\n", {.names = {"y"}}, {{2, 1}, {1, 0}});
}

TEST(Csv, AnExactNameBeatsALooseOne) {
  expect_table("X,x\n1,2\n", {.names = {"x"}}, {{1, 1}, {2}});
  expect_bad_csv("x,x\n1,2\n", {.names = {"x"}}, {"d.csv:1", "two columns"});
  expect_bad_csv("Title\nage,net incme\n1,2\n", kByName, {"d.csv:2", "did you mean 'net incme'?"});
}

TEST(Csv, AMissingCellIsNeverZero) {
  for (const std::string cell :
       {"", " ", "\"\"", "NA", "nan", "inf", "#N/A", "-", "1e999", "0x1"}) {
    expect_bad_csv("age,net income\n1,2\n\n" + cell + ",3\n", kByName, {"d.csv:4", "'age'"});
    expect_bad_csv(cell + ",0.5\n0.5,0.5\n", {}, {"d.csv:1", "column 0"});
    expect_bad_csv(cell + ",0.5\n0.5,0.5\n", kTransition, {"d.csv:1", "column 0"});
  }
  expect_bad_csv("y\n1\n\"\"\n2\n", {.names = {"y"}}, {"d.csv:3", "has no value"});
}

TEST(Csv, RowsWhoseCellsMayHaveSlippedAreRefused) {
  expect_bad_csv("age,net income\n31,1200,5\n", kByName, {"d.csv:2", "3 cells"});
  expect_bad_csv("age,net income,id\n1200,7\n", kByName, {"d.csv:2", "2 cells"});
  expect_bad_csv("id,age,net income\na,1,2\nb,3,4\nTotal,4,6\n", kByName, {"d.csv:4", "summary"});
  expect_bad_csv("id,age,net income\na,1,2\nAll,1,2\nSD,0,0\n", kByName, {"d.csv:3", "summary"});
  expect_bad_csv("nan\n1\n2\n", {}, {"d.csv:1", "'nan'"});
  expect_bad_csv("u,v\nNA,NA\n1,2\n", {}, {"d.csv:2", "'NA'"});
}

TEST(Csv, WhatCanBeReadTwoWaysNeedsAnOption) {
  expect_bad_csv("0,1\n1,2\n3,4\n", {}, {"d.csv:1", "header = true"});
  const std::string marks = "age;net income\n31;1.234\n";
  expect_bad_csv(marks, kByName, {"d.csv:2", "'1.234'", "decimal = "});
  expect_table(marks, {.names = kByName.names, .decimal = ','}, {{1, 2}, {31, 1234}});
  expect_table("age;net income;p\n31;1,234;0,5\n", kByName, {{1, 2}, {31, 1.234}});
  expect_bad_csv("age;net income\n1;0,5\n2;0.5\n", kByName, {"d.csv:3", "one mark"});

  expect_bad_csv("0,1\n0.5,2\n", {}, {"d.csv:1", "header = "});
  expect_table("0,1\n0.5,2\n", {.header = true}, {{1, 2}, {0.5, 2}});
  expect_table("0,1\n0.5,2\n", {.header = false}, {{2, 2}, {0, 1, 0.5, 2}});

  expect_bad_csv("y\n1,5\n2,5\n", {}, {"d.csv:2", "delimiter = "});
  expect_table("y\n1,5\n2,5\n", {.delimiter = ','}, {{2, 2}, {1, 5, 2, 5}});
}

TEST(Csv, FilesWithoutDataAreRefused) {
  expect_bad_csv("\n\n", {}, {"empty"});
  expect_bad_csv("age,net income\n", kByName, {"no rows"});
  expect_bad_csv("a,b\nc,d\n", {}, {"no row of numbers"});
}

TEST(Csv, RandomTablesSurviveRandomDialects) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  for (int trial = 0; trial < 300; ++trial) {
    const char delimiter = ",;\t|"[random() % 4];
    const bool quoted = random() % 2 == 0, header = random() % 2 == 0;
    const bool decimal_comma = (quoted || delimiter != ',') && random() % 2 == 0;
    const std::string line_end = random() % 2 == 0 ? "\n" : "\r\n";
    Tensor table = Tensor::filled({1 + random() % 5, 2 + random() % 4}, 0);
    std::string text;
    for (std::size_t j = 0; header && j < table.shape[1]; ++j) {
      text +=
          fmt::format("c{}{}", j, j + 1 < table.shape[1] ? std::string(1, delimiter) : line_end);
    }
    for (std::size_t i = 0; i < table.size(); ++i) {
      table[i] = normal(random) * std::exp(10 * normal(random));
      std::string cell = fmt::to_string(table[i]);
      if (decimal_comma) std::replace(cell.begin(), cell.end(), '.', ',');
      text += quoted ? '"' + cell + '"' : cell;
      text += (i + 1) % table.shape[1] != 0 ? std::string(1, delimiter) : line_end;
    }
    expect_table(text, {}, table);
  }
}

}  // namespace
}  // namespace gpu_sweep
