package Interfaces "Connectors. Those for signals fit the Modelica Standard Library's"
  connector RealInput = input Real annotation(Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, fillColor = {0, 0, 127}, fillPattern = FillPattern.Solid)}));
  connector RealOutput = output Real annotation(Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 0, 127}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));
  connector IntegerInput = input Integer annotation(Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, fillColor = {255, 127, 0}, fillPattern = FillPattern.Solid)}));
  connector IntegerOutput = output Integer annotation(Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {255, 127, 0}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));
  connector BooleanInput = input Boolean annotation(Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, fillColor = {255, 0, 255}, fillPattern = FillPattern.Solid)}));
  connector BooleanOutput = output Boolean annotation(Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {255, 0, 255}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));

  connector EntityEntrance "Where entities come in"
    input Integer count "The total that have come";
    input String entities "The ids and attributes of the last ones, or nothing";
    output Integer credit "The total that may come";
    annotation(Icon(graphics = {Ellipse(extent = {{-100, -100}, {100, 100}}, fillColor = {0, 127, 70}, fillPattern = FillPattern.Solid)}));
  end EntityEntrance;

  connector EntityExit "Where entities leave"
    output Integer count "The total that have left";
    output String entities "The ids and attributes of the last ones";
    input Integer credit "The total that may leave";
    annotation(Icon(graphics = {Ellipse(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 127, 70}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));
  end EntityExit;

  connector StockPort "Fits a flow of the Business Simulation Library"
    Real stock "The amount inside";
    flow Real rate "The rate entering";
    output Boolean stopInflow "True: nothing may enter here";
    output Boolean stopOutflow "True: nothing may leave here";
    annotation(Icon(graphics = {Rectangle(extent = {{-100, -100}, {100, 100}}, fillColor = {200, 30, 30}, fillPattern = FillPattern.Solid)}));
  end StockPort;

  connector DynamicStockPort "Fits that library's flows that a stock controls"
    Real data "The rate that has to leave";
    flow Real rate "The rate entering";
    annotation(Icon(graphics = {Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {200, 30, 30}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid)}));
  end DynamicStockPort;

  model ModelSettings "What stocks and converters read of that library's global settings"
    parameter Types.Init init = Types.Init.FixedValue "How they start, unless they say otherwise";
    annotation(defaultComponentName = "modelSettings", defaultComponentPrefixes = "inner");
  end ModelSettings;
end Interfaces;
