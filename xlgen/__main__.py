from xlgen.cli import command

command()
