"""`%recipes`."""

from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand

from semobj import config


@magics_class
class RecipeMagics(Magics):
    @no_var_expand
    @line_magic
    def recipes(self, line: str) -> None:
        """List and manage the code that answers semantic messages with no model.

        %recipes                                   list them
        %recipes show bestCustomer                 also forget, pin, unpin and export
        %recipes correct bestCustomer by revenue   forget it, and say what the message means
        %recipes off                               for this session; `on` undoes it
        """
        from semobj.frontends.recipe_commands import run

        if line.strip() in ("on", "off", "pinned"):
            config.configure(recipes=line)
            print(f"Recipes are {line.strip()}.")
        else:
            print(run(line.split()))
