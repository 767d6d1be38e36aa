from bench.__main__ import main


def test_every_table_is_printed_and_the_peers_agree(capsys):
    main(["search", "--rows", "300", "600", "--seconds", "0"])
    tables = capsys.readouterr().out.strip().split("\n\n")
    assert [len(table.splitlines()) - 2 for table in tables] == [16, 8, 3, 2]
